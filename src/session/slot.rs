//! Where a task leaves its result for the session, on any thread or runtime.

use std::future::poll_fn;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Poll, Waker};

use crate::job::written::Written;

#[derive(Debug)]
pub(super) enum Ending {
    /// The ladder ran to its end, well or not, or the host asked for no model.
    Ran(Written),
    /// The host cancelled a call.
    Cancelled(Written),
    Dropped,
}

#[derive(Debug, Default)]
pub(super) struct Slot {
    ending: OnceLock<Ending>,
    /// One for each waiting fork of the session.
    wakers: Mutex<Vec<Waker>>,
}

impl Slot {
    pub(super) fn ending(&self) -> Option<&Ending> {
        self.ending.get()
    }

    pub(super) fn fill(&self, ending: Ending) {
        self.ending.get_or_init(|| ending);
        let wakers = std::mem::take(&mut *self.wakers());
        wakers.into_iter().for_each(Waker::wake);
    }

    pub(super) fn wait(&self) {
        self.ending.wait();
    }

    pub(super) async fn wait_async(&self) {
        poll_fn(|context| {
            // The lock is taken first, so that `fill` cannot pass between the test and the push.
            let mut wakers = self.wakers();
            if self.ending().is_some() {
                return Poll::Ready(());
            }
            if !wakers.iter().any(|waker| waker.will_wake(context.waker())) {
                wakers.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await;
    }

    fn wakers(&self) -> MutexGuard<'_, Vec<Waker>> {
        self.wakers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
