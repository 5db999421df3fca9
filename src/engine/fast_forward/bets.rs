//! What a run may take for granted, to save work.
//!
//! The engine notices that a bet is lost before any result depends on it, and then plays the run again from time
//! zero without it. So a bet changes only how long a run takes.

#[derive(Clone, Copy, Debug)]
pub enum Bet {
    /// No request will be short of a quota, so that a gauge can stand in for its buckets.
    IdleQuotas,
    /// Nothing will come between the turns that an agent has played ahead.
    QuietTurns,
}

/// The most runs for which a bet is off after a loss.
const LONGEST_BREAK: u16 = 256;

/// Which bets are on. One that keeps being lost is tried ever more seldom.
#[derive(Debug, Default)]
pub struct Bets([Backoff; 2]);

#[derive(Debug, Default)]
struct Backoff {
    runs_off: u16,
    latest_break: u16,
}

impl Bets {
    #[inline(always)]
    pub fn is_on(&self, bet: Bet) -> bool {
        self.0[bet as usize].runs_off == 0
    }

    pub fn lose(&mut self, bet: Bet) {
        let backoff = &mut self.0[bet as usize];
        if backoff.runs_off == 0 {
            backoff.latest_break = (2 * backoff.latest_break).clamp(2, LONGEST_BREAK);
            backoff.runs_off = backoff.latest_break;
        }
    }

    #[inline]
    pub fn next_run(&mut self) {
        for backoff in &mut self.0 {
            match backoff.runs_off {
                0 => backoff.latest_break /= 2,
                _ => backoff.runs_off -= 1,
            }
        }
    }
}
