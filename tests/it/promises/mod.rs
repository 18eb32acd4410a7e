//! The five promises, over generated histories in all four provider formats.
//!
//! For a long run: `PROPTEST_CASES=100000 cargo test --release --test it promises`. `PROPTEST_RNG_SEED` picks other cases.

mod case;
pub(crate) mod format;
pub(crate) mod history;
mod host;
pub(crate) mod model;
pub(crate) mod provider;

use std::cell::Cell;

use proptest::test_runner::{Config, RngSeed, TestRunner};

pub(crate) use self::case::count;
use self::host::Host;
pub(crate) use self::host::assert_valid;

#[test]
fn it_fits_is_valid_keeps_facts_never_blocks_and_is_deterministic() {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(5);
    }
    let cases = config.cases as usize;
    let compactions = Cell::new(0);
    let outcome = TestRunner::new(config).run(&case::case(), |case| {
        let mut host = Host::new(&case);
        case.rounds.iter().for_each(|round| host.live(round));
        compactions.set(compactions.get() + host.compactions);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    println!("{cases} cases, {} compactions", compactions.get());
    assert!(compactions.get() > cases / 2, "most jobs were refused, so the cases prove little");
}
