//! What a job works on: the settings and the view, borrowed or its own, and the outline made from them.

use crate::config::setup::Setup;
use crate::plan::Plan;
use crate::plan::outline::Outline;
use crate::transcript::View;

pub(super) struct Basis<'v> {
    input: Input<'v>,
    pub(super) outline: Outline,
}

enum Input<'v> {
    Borrowed(&'v Setup, &'v View<'v>),
    Owned(Box<(Setup, View<'static>)>),
}

impl<'v> Basis<'v> {
    pub(super) fn new(setup: &'v Setup, view: &'v View<'v>, outline: Outline) -> Self {
        Self { input: Input::Borrowed(setup, view), outline }
    }

    pub(super) fn into_owned(self) -> Basis<'static> {
        let owned = match self.input {
            Input::Borrowed(setup, view) => Box::new((setup.clone(), view.to_owned_view())),
            Input::Owned(owned) => owned,
        };
        Basis { input: Input::Owned(owned), outline: self.outline }
    }

    pub(super) fn setup(&self) -> &Setup {
        self.parts().0
    }

    pub(super) fn view(&self) -> &View<'_> {
        self.parts().1
    }

    pub(super) fn plan(&self) -> Plan<'_> {
        let (setup, view) = self.parts();
        Plan::new(setup, view, &self.outline)
    }

    fn parts(&self) -> (&Setup, &View<'_>) {
        match &self.input {
            Input::Borrowed(setup, view) => (setup, view),
            Input::Owned(owned) => (&owned.0, &owned.1),
        }
    }
}
