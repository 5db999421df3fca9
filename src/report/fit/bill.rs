//! Sums of logged records and their costs.

use crate::import::logs::{Kind, Record, Special, Totals};
use crate::import::prices::Prices;
use crate::units::{Usd, grouped};

/// A sum of pico-dollars over a log, which may be more than one run can spend.
#[derive(Clone, Copy, Default)]
pub struct Sum(pub i128);

impl Sum {
    pub fn add(&mut self, usd: Usd) {
        self.0 += i128::from(usd.0);
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / Usd::DOLLAR.0 as f64
    }
}

impl std::fmt::Display for Sum {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Usd::checked(self.0) {
            Some(usd) if usd < Usd::DOLLAR => f.pad(&usd.rounded(if usd < Usd::cents(1) { 6 } else { 4 })),
            Some(usd) => f.pad(&usd.rounded(2)),
            None => write!(f, "${}", grouped(self.0 / i128::from(Usd::DOLLAR.0))),
        }
    }
}

/// What some records cost at their listed prices.
#[derive(Clone, Copy, Default)]
pub struct Bill {
    pub totals: Totals,
    pub own: Sum,
    /// The records with tokens that also state a cost: how many, that cost, and ours for them.
    pub stating: u64,
    pub stated: Sum,
    pub own_of_stating: Sum,
    /// The cost of the records that are only a cost.
    pub costs_only: Sum,
    pub long_prompts: u64,
    pub searches: u64,
    /// Whether some stated cost is not in whole cents.
    pub is_precise: bool,
}

impl Bill {
    pub fn add(&mut self, record: &Record, prices: Option<&Prices>) {
        let price = prices.zip(record.model).map(|(prices, model)| prices.get(model));
        let own = price
            .map_or(record.stated.filter(|_| record.kind == Kind::CostOnly).unwrap_or_default(), |price| {
                price.listed(record)
            });
        self.totals.add(record);
        self.own.add(own);
        match record.stated {
            Some(stated) if record.kind == Kind::CostOnly => self.costs_only.add(stated),
            Some(stated) => {
                self.stating += 1;
                self.is_precise |= stated.0 % Usd::cents(1).0 != 0;
                self.stated.add(stated);
                self.own_of_stating.add(own);
            }
            None => {}
        }
        self.long_prompts += u64::from(price.is_some_and(|price| price.is_long(record)));
        self.searches += u64::from(record.extras.special[Special::Search as usize]);
    }

    pub fn of(records: &[Record], prices: Option<&Prices>) -> Self {
        let mut bill = Self::default();
        records.iter().for_each(|record| bill.add(record, prices));
        bill
    }

    /// Adds another's records.
    pub fn include(&mut self, other: &Self) {
        self.totals.include(&other.totals);
        for (sum, other) in [
            (&mut self.own, other.own),
            (&mut self.stated, other.stated),
            (&mut self.own_of_stating, other.own_of_stating),
            (&mut self.costs_only, other.costs_only),
        ] {
            sum.0 += other.0;
        }
        self.stating += other.stating;
        self.long_prompts += other.long_prompts;
        self.searches += other.searches;
    }

    /// What the logs state more than the price, as a share of it, if that is over 5% and rounding does not explain it.
    pub fn disagreement(&self) -> Option<f64> {
        let (own, stated) = (self.own_of_stating.dollars(), self.stated.dollars());
        let rounding = if self.is_precise { 0.0 } else { 0.005 * self.stating as f64 };
        (own > 0.0 && stated > 0.0 && (stated - own).abs() > (0.05 * stated).max(rounding))
            .then_some(stated / own - 1.0)
    }
}
