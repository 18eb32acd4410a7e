pub(crate) const WEIGHTS: [u64; 3] = [180, 560, 330];
