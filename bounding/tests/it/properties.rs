use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_bounding::{Claim, clean, cut, cut_lines, excerpt, fit, share};

fn output() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n", "\n", "\r", " ", "\x1b", "\x1b[", "31m", "\x1b]", "\x07", "\x1b\\", "é", "語", "🦀", "word",
        "error: ", "failed", "✗",
    ];
    prop::collection::vec((prop::sample::select(pieces), prop_oneof![9 => Just(1), 1 => 1..120usize]), 0..150)
        .prop_map(|runs| runs.into_iter().map(|(piece, times)| piece.repeat(times)).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn clean_never_lengthens_and_leaves_no_escape(output in output()) {
        let shown = clean(&output);
        prop_assert!(shown.len() <= output.len());
        prop_assert!(!shown.contains(['\x1b', '\r']));
        prop_assert_eq!(clean(&shown), shown.as_ref());
    }

    #[test]
    fn cuts_stay_within_their_budget(output in output(), max_bytes in 0..1500usize) {
        prop_assert!(cut(&output, max_bytes).len() <= max_bytes.min(output.len()));
        prop_assert!(excerpt(&output, max_bytes).len() <= max_bytes.min(output.len()));
        prop_assert!(cut_lines(&output, max_bytes).len() <= max_bytes.min(output.len()));
        prop_assert_eq!(cut(&output, output.len()), output.as_str());
    }

    #[test]
    fn a_cut_of_lines_names_exactly_those_that_it_leaves_out(file in output(), max_bytes in 0..1500usize) {
        let short = cut_lines(&file, max_bytes);
        if let Some((head, rest)) = short.split_once("[lines ") {
            let (numbers, tail) = rest.split_once(" omitted]\n").unwrap();
            let (first, last) = numbers.split_once('-').unwrap();
            let lines: Vec<&str> = file.split_inclusive('\n').collect();
            prop_assert_eq!(head, lines[..first.parse::<usize>().unwrap() - 1].concat());
            prop_assert_eq!(tail, lines[last.parse().unwrap()..].concat());
        }
    }

    #[test]
    fn a_fit_holds_by_the_callers_measure(output in output(), max_tokens in 0..300u64, chars_per_token in 1..20usize) {
        let measure = |text: &str| text.chars().count().div_ceil(chars_per_token) as u64;
        for shorten in [cut, cut_lines, excerpt] {
            prop_assert!(measure(&fit(&output, max_tokens, measure, shorten)) <= max_tokens);
        }
        prop_assert_eq!(fit(&output, measure(&output), measure, cut_lines), output.as_str());
    }

    #[test]
    fn a_cut_accounts_for_every_byte(output in output(), max_bytes in 40..1500usize) {
        let short = cut(&output, max_bytes);
        if let Some((before, tail)) = short.split_once(" bytes omitted]\n") {
            let (head, count) = before.rsplit_once('[').unwrap();
            let head_end = output.len() - tail.len() - count.parse::<usize>().unwrap();
            prop_assert!(output.ends_with(tail));
            prop_assert_eq!(head.trim_end_matches('\n'), output[..head_end].trim_end_matches('\n'));
        } else {
            prop_assert_eq!(short, output.as_str());
        }
    }

    #[test]
    fn shares_use_the_whole_budget_and_no_more(
        total in prop_oneof![0..5000usize, Just(usize::MAX)],
        wishes in prop::collection::vec((prop_oneof![9 => 0..900usize, 1 => Just(usize::MAX)], 0..9u32), 0..20),
    ) {
        let claims: Vec<Claim> = wishes.iter().map(|&(wanted, weight)| Claim::new(wanted, weight)).collect();
        let shares = share(total, &claims);
        let wanted = wishes.iter().fold(0usize, |sum, wish| sum.saturating_add(wish.0));
        prop_assert!(shares.iter().zip(&wishes).all(|(&share, wish)| share <= wish.0));
        prop_assert_eq!(shares.iter().sum::<usize>(), total.min(wanted));
    }
}
