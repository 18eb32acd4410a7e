/// One part's claim on a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    wanted: usize,
    weight: u32,
}

impl Claim {
    /// A claim to `wanted` units. When not all claims can be met, twice the weight gets twice the room.
    /// A weight of zero counts as one.
    pub fn new(wanted: usize, weight: u32) -> Self {
        Self { wanted, weight: weight.max(1) }
    }
}

/// Divides `total` between claims by weight, and gives what a small claim leaves to the others.
///
/// The shares come in the order of the claims. None is more than was wanted, and together they are `total`, or
/// all that was wanted if that is less.
pub fn share(total: usize, claims: &[Claim]) -> Vec<usize> {
    let mut shares: Vec<usize> = claims.iter().map(|claim| claim.wanted).collect();
    if shares.iter().map(|&wanted| wanted as u128).sum::<u128>() <= total as u128 {
        return shares;
    }
    let mut modest_first: Vec<usize> = (0..claims.len()).collect();
    let scaled = |claim: usize, by: usize| claims[claim].wanted as u128 * u128::from(claims[by].weight);
    modest_first.sort_by(|&a, &b| scaled(a, b).cmp(&scaled(b, a)));

    let mut left = total;
    let mut weights: u128 = claims.iter().map(|claim| u128::from(claim.weight)).sum();
    for index in modest_first {
        let weight = u128::from(claims[index].weight);
        let fair = (left as u128 * weight).div_ceil(weights);
        shares[index] = shares[index].min(fair as usize);
        left -= shares[index];
        weights -= weight;
    }
    shares
}
