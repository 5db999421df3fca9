//! From a run's events to the stretches of time between them.

use crate::budget::Obstacle;
use crate::engine::{Delay, Event, Fate, What, Who};
use crate::report::story::reasons::is_told;
use crate::units::Nanos;

/// What went on for a stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The gate kept the head of its queue waiting. Waits in a row for one reason are one span.
    Queue(Obstacle),
    /// A whole attempt. It is shown after the spans inside it, which are those below.
    Attempt(Fate),
    /// The provider answered a request, which this [`What::Sent`] describes.
    Request(What),
    /// A request was put off.
    Delayed(Delay),
    /// A later request waited at the gate.
    Held(Obstacle),
    /// A parent waited for its children, or then for a slot.
    Children,
    /// Tools ran, the next request stood in line for the gate, or the end was not noticed yet.
    Between,
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: Nanos,
    pub to: Nanos,
    pub who: Who,
    pub activity: Activity,
}

#[derive(Clone, Copy)]
struct Slot {
    started: Nanos,
    since: Nanos,
    doing: Activity,
}

/// The spans that have begun and not ended.
#[derive(Default)]
pub struct Spans {
    slots: Vec<Slot>,
    /// The gate's latest wait, and whether it still goes on.
    queue: Option<(Span, bool)>,
}

impl Spans {
    /// Shows `each` the spans that an event ends.
    #[inline]
    pub fn hear(&mut self, event: &Event, mut each: impl FnMut(Span)) {
        if !is_told(event.what) {
            return;
        }
        self.follow_queue(event, &mut each);
        let Event { at, who, what, .. } = *event;
        let Some(slot) = who.slot else { return };
        if let What::Started(_) = what {
            let fresh = Slot { started: at, since: at, doing: Activity::Between };
            self.slots.resize(self.slots.len().max(slot + 1), fresh);
            self.slots[slot] = fresh;
            return;
        }
        let slot = &mut self.slots[slot];
        if at > slot.since || matches!(slot.doing, Activity::Request(_)) {
            each(Span { from: slot.since, to: at, who, activity: slot.doing });
        }
        slot.since = at;
        slot.doing = match what {
            What::Sent { .. } => Activity::Request(what),
            What::Delayed(delay) => Activity::Delayed(delay),
            What::Waits { obstacle, .. } => Activity::Held(obstacle),
            What::Spawned(_) => Activity::Children,
            _ => Activity::Between,
        };
        if let What::Ended(fate) = what {
            each(Span { from: slot.started, to: at, who, activity: Activity::Attempt(fate) });
        }
    }

    /// The span that was kept in case it would go on.
    pub fn finish(self) -> Option<Span> {
        self.queue.map(|(span, _)| span).filter(|span| span.to > span.from)
    }

    fn follow_queue(&mut self, &Event { at, who, what, .. }: &Event, each: &mut impl FnMut(Span)) {
        let attempt = |who: Who| (who.phase, who.worker, who.attempt, who.parent);
        if let Some((span, is_open @ true)) = &mut self.queue {
            span.to = at;
            *is_open = match what {
                What::Halted(_) | What::BreakerOpened => true,
                What::Cancelled(_) => span.who.parent != who.parent,
                _ => attempt(span.who) != attempt(who),
            };
        }
        let What::Waits { obstacle, .. } = what else { return };
        let activity = Activity::Queue(obstacle);
        let from = match self.queue {
            Some((last, _)) if last.to == at && last.activity == activity => last.from,
            last => {
                last.map(|(span, _)| span).filter(|span| span.to > span.from).map(each);
                at
            }
        };
        self.queue = Some((Span { from, to: at, who, activity }, true));
    }
}
