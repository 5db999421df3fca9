//! Whose luck a draw is.

use crate::random::{Key, Luck, Quantity};

/// Stands for the path to a group of workers: the job, and each ancestor's phase, number, attempt and round.
///
/// It is a hash of that path, and so owes nothing to the order of events. The first job's phases have 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lineage(pub u64);

impl Lineage {
    pub fn of_job(number: u32) -> Self {
        Self(scramble(number.into()))
    }

    /// The luck of the workers that have it.
    #[inline(always)]
    pub fn luck(self, of_phase: Luck) -> Luck {
        Luck { seed: of_phase.seed ^ self.0, ..of_phase }
    }
}

/// One try of one worker.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttemptId {
    pub lineage: Lineage,
    /// Its number in its phase or, if it was spawned, in its round.
    pub worker: u32,
    pub attempt: u16,
}

impl AttemptId {
    /// The lineage of the children of one of this attempt's rounds.
    pub fn children(self, phase: u16, round: u32) -> Lineage {
        let who = u64::from(self.worker) << 32 | u64::from(self.attempt) << 16 | u64::from(phase);
        Lineage(scramble(scramble(self.lineage.0 ^ who) ^ (u64::from(round) + 1)))
    }

    #[inline(always)]
    pub fn key(self, of_phase: Luck, quantity: Quantity) -> Key {
        self.lineage.luck(of_phase).key(quantity, self.attempt, self.worker)
    }
}

/// The finaliser of SplitMix64: one to one, and 0 stays 0.
fn scramble(bits: u64) -> u64 {
    let mixed = mix(bits);
    mixed ^ mixed >> 31
}

/// All of that but its last step, which does little for the high bits.
#[inline(always)]
pub(super) fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb)
}
