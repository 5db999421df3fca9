//! The checker's own accounts of a gateway's budgets.

use super::ledger::{Answer, Ledger};
use crate::support::ensure;
use fansim::engine::{BudgetResult, Event, What};
use fansim::scenario::{Budget, Per};
use fansim::units::Usage;
use std::collections::BTreeMap;

#[derive(Default)]
struct Account {
    window: i64,
    ledger: Ledger,
    leaked: Usage,
}

pub struct Gateway<'a> {
    budgets: &'a [Budget],
    /// By budget and tenant.
    accounts: BTreeMap<(usize, u32), Account>,
    /// By slot.
    holds: BTreeMap<Option<usize>, Vec<Usage>>,
    pub results: Vec<BudgetResult>,
}

fn cap(budget: &Budget) -> Usage {
    Usage { usd: budget.max_usd, tokens: budget.max_tokens }
}

impl<'a> Gateway<'a> {
    pub fn new(budgets: &'a [Budget]) -> Self {
        Self {
            budgets,
            accounts: BTreeMap::new(),
            holds: BTreeMap::new(),
            results: vec![Default::default(); budgets.len()],
        }
    }

    fn account(&mut self, index: usize, event: &Event) -> &mut Account {
        let (budget, window) = (&self.budgets[index], event.at.0 / self.budgets[index].window.0);
        let tenant = if budget.per == Per::Tenant { event.who.tenant } else { 0 };
        let account = self.accounts.entry((index, tenant)).or_default();
        if account.window != window {
            let ledger = Ledger { recorded: Usage::ZERO, held: account.ledger.held - account.leaked };
            *account = Account { window, ledger, leaked: Usage::ZERO };
        }
        account
    }

    fn answers(&mut self, event: &Event, need: Usage) -> Vec<Answer> {
        let budgets = self.budgets;
        let answer = |(index, budget): (usize, &Budget)| {
            self.account(index, event).ledger.judge(budget.policy, cap(budget), need, None)
        };
        budgets.iter().enumerate().map(answer).collect()
    }

    /// Returns whether the event stops its worker. `billed` is what its request was billed, if anything.
    pub fn hear(&mut self, event: &Event, billed: Usage) -> Result<bool, String> {
        let mut stops = false;
        match event.what {
            What::BudgetsHeld(need) => {
                let mut holds = Vec::new();
                for (index, answer) in self.answers(event, need).into_iter().enumerate() {
                    let Answer::Yes(hold) = answer else {
                        return Err(format!("budget {index} says {answer:?}"));
                    };
                    self.account(index, event).ledger.held += hold;
                    holds.push(hold);
                }
                ensure!(self.holds.insert(event.who.slot, holds).is_none());
            }
            What::BudgetRefused { budget, refusal } => {
                let first = self
                    .answers(event, refusal.need)
                    .into_iter()
                    .enumerate()
                    .find(|(_, one)| !matches!(one, Answer::Yes(_)));
                ensure!(first == Some((budget, Answer::No(refusal.obstacle))));
                self.results[budget].refusals += 1;
                stops = true;
            }
            What::BudgetsSettled { used, leaked } => {
                ensure!(used == billed);
                for (index, hold) in
                    self.holds.remove(&event.who.slot).ok_or("nothing was held")?.into_iter().enumerate()
                {
                    let (budget, leaks) = (&self.budgets[index], leaked >> index & 1 == 1);
                    ensure!(budget.leak.range() != if leaks { (0.0, 0.0) } else { (1.0, 1.0) });
                    let account = self.account(index, event);
                    *(if leaks { &mut account.leaked } else { &mut account.ledger.held }) +=
                        if leaks { hold } else { Usage::ZERO - hold };
                    account.ledger.recorded += used;
                    stops |= account.ledger.aborts(budget.policy, cap(budget));
                    let over = account.ledger.recorded.usd - budget.max_usd;
                    self.results[index].overshoot = self.results[index].overshoot.max(over);
                }
            }
            What::Sent { .. } => ensure!(self.budgets.is_empty() || self.holds.contains_key(&event.who.slot)),
            What::Ended(_) => ensure!(!self.holds.contains_key(&event.who.slot)),
            _ => {}
        }
        Ok(stops)
    }
}
