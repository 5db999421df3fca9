//! Picking one of several things by weight, with one random word.

const WORDS: f64 = 4_294_967_296.0;

/// The chances of several things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weights {
    /// Thing i is picked by the words from bound i up to bound i + 1.
    bounds: Vec<u64>,
}

impl Weights {
    /// `None` if no weight is above 0.
    pub fn new(weights: &[f64]) -> Option<Self> {
        let (total, mut so_far): (f64, f64) = (weights.iter().sum(), 0.0);
        let ends = weights.iter().map(|weight| {
            so_far += weight;
            (so_far / total * WORDS).round() as u64
        });
        (total > 0.0).then(|| Self { bounds: std::iter::once(0).chain(ends).collect() })
    }

    /// Each one's chance.
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        self.bounds.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / WORDS)
    }

    /// The one that a word picks.
    #[inline]
    pub fn pick(&self, word: u32) -> usize {
        self.bounds.partition_point(|&bound| bound <= word.into()) - 1
    }

    /// The luck that is left in a word that picked this one, spread over all words again.
    #[inline]
    pub(super) fn leftover(&self, picked: usize, word: u32) -> u32 {
        let (start, end) = (self.bounds[picked], self.bounds[picked + 1]);
        (((u64::from(word) - start) << 32 | 1 << 31) / (end - start)) as u32
    }
}
