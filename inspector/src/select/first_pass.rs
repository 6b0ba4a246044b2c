//! What must be known of the whole input before its events can be judged. Most jobs need none of it, and read once.

use std::sync::Arc;

use super::coverage::Survey;
use super::during::{During, FindSpans, Spans};
use super::first_weights::{FindFirstWeights, FirstWeights, WEIGHT};
use super::plan::{CellKind, Condition, Select};
use super::{Analysis, Filter, Input};
use super::{Gather, Part};
use crate::error::{Error, Result};
use crate::jvm::application::{Application, Evidence};
use crate::mutex::lock;
use crate::secrets::{Redactor, Wishes};

#[derive(Default)]
pub(crate) struct Foresight {
    /// Only if something reads `site`.
    pub(crate) application: Option<Arc<Application>>,
    /// Only if something [measures](Input::will_measure) them.
    pub(crate) first_weights: FirstWeights,
    pub(crate) spans: Arc<Spans>,
}

/// What a job will read beside the fields of its events.
#[derive(Default)]
pub(super) struct Needs {
    site: bool,
    first_weights: bool,
    during_fields: Vec<String>,
    are_met: bool,
}

pub(crate) struct FindApplication;

impl Gather for FindApplication {
    type Found = Evidence;

    fn read(&self, part: &Part<'_>) -> Evidence {
        Evidence::read(part)
    }

    fn merge(&self, total: &mut Evidence, later: Evidence) {
        total.add(later);
    }
}

impl Input {
    /// Says that the job will read `name`, as a [`Select::Named`].
    pub(crate) fn will_read(&mut self, name: &str) {
        match Select::called(name) {
            Some(Select::Site) => self.needs.site = true,
            Some(Select::During(field)) if !self.needs.during_fields.iter().any(|known| known == field) => {
                self.needs.during_fields.push(field.to_owned());
            }
            _ => {}
        }
    }

    /// Says that the job will show or add up the values of `field`, and not only choose events by it.
    pub(crate) fn will_measure(&mut self, field: &str) {
        self.needs.first_weights |= field == WEIGHT;
    }

    /// As [`will_read`](Self::will_read), and the job fails if none of the chosen types has the field.
    pub(crate) fn require(&mut self, name: &str) {
        self.will_read(name);
        lock(&self.shared.vocabulary).look_for(name);
    }

    /// What a [required](Self::require) field has held so far, each with a type in which it does.
    pub(crate) fn kinds_of(&self, name: &str) -> Vec<(CellKind, String)> {
        lock(&self.shared.vocabulary).kinds(name).to_vec()
    }

    /// The application, if something reads `site`.
    pub(crate) fn application_of_sites(&self) -> Option<&Application> {
        self.shared.foresight.application.as_deref()
    }

    /// Makes the first pass, if it is needed and has not been made. `extra` shares it, and must not go by the filter.
    pub(crate) fn first_pass<A: Analysis>(&mut self, extra: Option<A>) -> Result<Option<A::Output>> {
        if std::mem::replace(&mut self.needs.are_met, true) {
            return Ok(None);
        }
        if self.shared.redaction.would_look_ahead() && !self.recordings.are_followed() {
            let redactor = Redactor::new(&Wishes::default(), &mut self.recordings, &self.remarks)?;
            self.shared.redaction.use_for_all(redactor);
        }
        let conditions = self.shared.filter.conditions().to_vec();
        Condition::comparisons(&conditions).for_each(|comparison| self.require(&comparison.field));
        let during = self.shared.filter.spans().cloned();
        let finds_application = self.needs.site && self.named_application.is_empty();
        if self.needs.site && !finds_application {
            self.shared.foresight.application = Some(Arc::new(Application::Named(self.named_application.clone())));
        }
        if during.is_none() && !finds_application && !self.needs.first_weights && extra.is_none() {
            return Ok(None);
        }

        let fields = std::mem::take(&mut self.needs.during_fields);
        let mut first = self.for_first_pass(during.as_ref(), &fields)?;
        let find_spans = during.as_ref().map(|_| (FindSpans(&fields), Survey));
        let find_weights = self.needs.first_weights.then_some(FindFirstWeights);
        let (spans, evidence, first_weights, extra) =
            first.analyse((find_spans, finds_application.then_some(FindApplication), find_weights, extra))?;
        self.shared.foresight.first_weights = first_weights.unwrap_or_default();
        if let Some(evidence) = evidence {
            self.shared.foresight.application = Some(Arc::new(Application::of(&self.named_application, &evidence)));
        }
        if let Some((during, (spans, coverage))) = during.zip(spans) {
            first.check_types_found().map_err(|error| Error::new(format!("--during: {error}")))?;
            let spans = spans?;
            coverage.warn_of_listing(&first);
            if spans.is_empty() {
                let (events, conditions) = (during.events, Condition::spell_all(&during.conditions));
                first.warn(format!("there is no event `{events}{conditions}`, so nothing falls within one"));
            }
            // The job says at its end what both passes replaced.
            first.shared.redaction = Default::default();
            first.warnings().into_iter().for_each(|warning| self.warn(warning));
            self.remarks.take_losses_of(&first.remarks);
            lock(&self.shared.vocabulary).adopt("during.", std::mem::take(&mut lock(&first.shared.vocabulary)));
            self.shared.foresight.spans = Arc::new(spans);
        }
        Ok(extra)
    }

    /// Runs `analysis` on all events, and leaves the recordings to be read.
    pub(crate) fn look_through<A: Analysis>(&mut self, analysis: A) -> Result<A::Output> {
        self.for_first_pass(None, &[])?.analyse(analysis)
    }

    /// The same recordings, with a filter that accepts the events of `during`.
    fn for_first_pass(&mut self, during: Option<&During>, fields: &[String]) -> Result<Self> {
        let filter = during.map_or_else(Filter::new, |it| Filter::new().events(&it.events).all_of(&it.conditions));
        let mut first = Self::of(self.recordings.again()?).filter(filter).jobs(self.threads);
        first.shared.leaves_out_the_impossible = self.shared.leaves_out_the_impossible;
        first.named_application = self.named_application.clone();
        first.shared.redaction = self.shared.redaction.clone();
        first.remarks.is_cancelled = self.remarks.is_cancelled.clone();
        // An event needs a duration and a thread for others to lie within it.
        let required = ["duration", "thread"].into_iter().chain(fields.iter().map(String::as_str));
        required.filter(|_| during.is_some()).for_each(|field| first.require(field));
        Ok(first)
    }
}
