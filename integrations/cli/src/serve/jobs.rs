//! The jobs that are open. Each is a future that rests while the host makes its model call.

use std::cell::Cell;
use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use serde_json::Value;
use smart_compaction::{ModelError, Reply, Request};

use super::failure::{Code, Failure};
use super::protocol::Outcome;

/// Each open job holds a conversation in memory.
pub(super) const MAX_JOBS: usize = 64;

pub(super) enum Order {
    Answer(Result<Reply, ModelError>),
    Finish,
}

/// What a job and the server hand each other.
#[derive(Clone, Default)]
pub(super) struct Host {
    request: Rc<Cell<Option<Request>>>,
    order: Rc<Cell<Option<Order>>>,
}

impl Host {
    pub(super) async fn ask(&self, request: Request) -> Order {
        self.request.set(Some(request));
        poll_fn(|_| self.order.take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

type Work = Pin<Box<dyn Future<Output = Result<Outcome, Failure>>>>;

#[derive(Default)]
pub(super) struct Jobs(HashMap<Value, (Host, Work)>);

impl Jobs {
    pub(super) fn is_open(&self, id: &Value) -> bool {
        self.0.contains_key(id)
    }

    pub(super) fn has_room(&self, id: &Value) -> Result<(), Failure> {
        let refuse = |cause| {
            Err(Failure::new(Code::BadRequest, format_args!("{cause} still open; finish or cancel first")))
        };
        match self.0.len() {
            _ if self.is_open(id) => refuse("a job with this id is".to_owned()),
            MAX_JOBS.. => refuse(format!("{MAX_JOBS} jobs are")),
            _ => Ok(()),
        }
    }

    /// Runs `work` up to its first request, or to its end.
    pub(super) fn open<F>(&mut self, id: &Value, work: impl FnOnce(Host) -> F) -> Result<Outcome, Failure>
    where
        F: Future<Output = Result<Outcome, Failure>> + 'static,
    {
        self.has_room(id)?;
        let host = Host::default();
        self.run(id, host.clone(), Box::pin(work(host)))
    }

    pub(super) fn resume(&mut self, id: &Value, order: Order) -> Result<Outcome, Failure> {
        let (host, work) = self.take(id)?;
        host.order.set(Some(order));
        self.run(id, host, work)
    }

    pub(super) fn cancel(&mut self, id: &Value) -> Result<Outcome, Failure> {
        self.take(id).map(|_| Outcome::Cancelled(true))
    }

    fn take(&mut self, id: &Value) -> Result<(Host, Work), Failure> {
        self.0.remove(id).ok_or_else(|| Failure::new(Code::UnknownId, "no job with this id is open"))
    }

    fn run(&mut self, id: &Value, host: Host, mut work: Work) -> Result<Outcome, Failure> {
        if let Poll::Ready(outcome) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return outcome;
        }
        let request = host
            .request
            .take()
            .ok_or_else(|| Failure::new(Code::Failed, "the job stopped without a request"))?;
        self.0.insert(id.clone(), (host, work));
        Ok(Outcome::Request(request.into()))
    }
}
