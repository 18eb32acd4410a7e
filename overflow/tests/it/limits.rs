use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_overflow::{Basis, Forecast, Limit, Limits, LimitsError, Mode};

fn forecast(limits: Limits, expected: u64, at_most: u64) -> Forecast {
    Forecast::new(&limits, expected, at_most, Basis::Reported)
}

#[test]
fn each_mode_has_its_threshold() {
    let million = Limits::window(1_000_000);
    let cases = [
        (million, 600_000, Limit::Hard),
        (million.with_percent(50), 500_000, Limit::Percent),
        (million.with_mode(Mode::Percent), 950_000, Limit::Percent),
        (million.with_percent(50).with_mode(Mode::Hard), 600_000, Limit::Hard),
        (million.with_mode(Mode::Off), 992_000, Limit::None),
        (million.with_input_limit(300_000), 292_000, Limit::Input),
        (Limits::window(16_000), 14_000, Limit::Window),
        (Limits::window(200_000).with_percent(57), 114_000, Limit::Percent),
        (Limits::window(0), 600_000, Limit::Hard),
        (Limits::window(0).with_mode(Mode::Percent), u64::MAX, Limit::None),
    ];
    for (limits, threshold, limit) in cases {
        assert_eq!(
            (limits.threshold(), forecast(limits, 0, 0).limited_by()),
            (threshold, limit),
            "{limits:?}"
        );
        assert!(!forecast(limits, threshold - 1, 0).is_due());
        assert_eq!(forecast(limits, threshold, 0).is_due(), limit != Limit::None);
    }
}

#[test]
fn the_upper_estimate_meets_the_ceiling() {
    let limits = Limits::window(200_000).with_percent(80);
    assert!(!forecast(limits, 150_000, 191_999).is_due());
    let full = forecast(limits, 150_000, 192_000);
    assert_eq!((full.is_due(), full.limited_by()), (true, Limit::Window));
}

#[test]
fn only_the_threshold_waits_for_the_user() {
    let limits = Limits::window(200_000).with_percent(50);
    assert!(forecast(limits, 150_000, 0).mid_turn().is_due());
    let waiting = limits.with_wait_for_user(true);
    assert!(forecast(waiting, 150_000, 0).is_due());
    assert!(!forecast(waiting, 150_000, 0).mid_turn().is_due());
    assert!(forecast(waiting, 192_000, 0).mid_turn().is_due());
}

#[test]
fn a_named_limit_only_lowers() {
    let limits = Limits::window(400_000).with_input_limit(272_000);
    assert_eq!([0, 272_000, 900_000].map(|tokens| limits.lowered_to(tokens)), [limits; 3]);
    assert_eq!(limits.lowered_to(4_096).ceiling(), 3_584);
    assert_eq!(Limits::window(0).lowered_to(4_096).ceiling(), 3_584);
}

#[test]
fn settings_that_cannot_work_are_errors() {
    let limits = Limits::window(8_000);
    assert_eq!(limits.validate(), Ok(()));
    assert_eq!(limits.with_percent(0).validate(), Err(LimitsError::Percent(0)));
    assert_eq!(limits.with_percent(101).validate(), Err(LimitsError::Percent(101)));
    assert_eq!(limits.with_hard_limit_tokens(0).validate(), Err(LimitsError::ZeroHardLimit));
    assert!(matches!(limits.with_max_output_tokens(8_000).validate(), Err(LimitsError::NoRoom { .. })));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_threshold_is_never_above_the_ceiling(numbers: [u64; 4], shift in 0..64u32, percent: u32, mode in 0..4usize) {
        let [window, input, output, hard] = numbers.map(|number| number >> shift);
        let limits = Limits::window(window).with_input_limit(input).with_max_output_tokens(output).with_hard_limit_tokens(hard);
        let limits = limits.with_percent(percent).with_mode([Mode::Hybrid, Mode::Percent, Mode::Hard, Mode::Off][mode]);
        prop_assert!(limits.threshold() <= limits.ceiling());
        prop_assert!(window == 0 || limits.ceiling() <= window);
        prop_assert!(input == 0 || limits.ceiling() <= input);
    }
}
