//! Which event type each budget is about, and whether the budget fits it.

use std::collections::BTreeSet;

use jfrkit_decoder::{Schema, Type};

use super::rules::Budget;
use crate::error::Result;
use crate::jvm::types::{is_named, modern_name};
use crate::select::plan::{Aggregate, Condition, Select, fit};
use crate::select::{Gather, Part};

#[derive(Debug, Default)]
pub(super) struct Scope {
    /// The full names of the types that the budget's name matches.
    pub(super) types: BTreeSet<String>,
    /// Why the budget does not fit the type.
    pub(super) misfit: Option<String>,
    /// Whether the input's filter let any part of the recording through.
    pub(super) was_read: bool,
    /// Whether stack traces choose or group its events.
    pub(super) needs_stacks: bool,
}

pub(super) struct FindScopes<'b>(pub(super) &'b [Budget]);

impl Gather for FindScopes<'_> {
    type Found = Vec<Scope>;

    fn read(&self, part: &Part<'_>) -> Vec<Scope> {
        let schema = part.chunk().schema();
        let is_in_range = part.events().next().is_some() || schema.event_types().all(|ty| part.count(ty) == 0);
        let of_budget = |budget: &Budget| {
            let types = || schema.event_types().filter(|ty| is_named(ty, &budget.event));
            Scope {
                types: types().map(|ty| modern_name(ty).into_owned()).collect(),
                misfit: types().find_map(|ty| check_fit(budget, schema, ty).err()),
                needs_stacks: types()
                    .any(|ty| budget.choosing_fields().any(|it| Select::Named(it).reads_the_stack(schema, ty))),
                was_read: is_in_range && types().any(|ty| part.accepts(ty)),
            }
        };
        self.0.iter().map(of_budget).collect()
    }

    fn merge(&self, total: &mut Vec<Scope>, later: Vec<Scope>) {
        total.resize_with(self.0.len(), Scope::default);
        for (scope, later) in total.iter_mut().zip(later) {
            scope.types.extend(later.types);
            scope.misfit = scope.misfit.take().or(later.misfit);
            scope.was_read |= later.was_read;
            scope.needs_stacks |= later.needs_stacks;
        }
    }
}

/// The error is the cause, in words.
fn check_fit(budget: &Budget, schema: &Schema, ty: &Type) -> Result<(), String> {
    for comparison in Condition::comparisons(&budget.conditions) {
        fit::comparison(comparison, fit::kind(schema, ty, &comparison.field)?)?;
    }
    budget.by.iter().try_for_each(|field| fit::kind(schema, ty, field).map(drop))?;
    let Some(field) = &budget.field else { return Ok(()) };
    let kind = fit::kind(schema, ty, field)?;
    let mut limits = budget.limits.iter().filter(|limit| limit.aggregate != Aggregate::Count);
    limits.try_for_each(|limit| fit::amount(field, kind, &limit.amount, &limit.typed))
}
