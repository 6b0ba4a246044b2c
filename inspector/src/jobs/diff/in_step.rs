//! A JVM samples the allocation that ends a thread's buffer. In a loop that can be the same few each time, for a whole
//! run. Its total is then right, and its split among methods is not.

use std::collections::BTreeMap;

use super::costs::{Costs, Row};
use super::tuning::{IN_STEP_HAS_MORE, IN_STEP_LACKS, IN_STEP_SEES_FEWER, SAME_SCALE};
use crate::jvm::stacks::StackId;

/// For each run, whether it gives a few stacks what another run shows to come from many.
pub(super) fn runs(costs: &Costs<'_>) -> Vec<bool> {
    let mut by_run = vec![BTreeMap::<StackId, f64>::new(); costs.runs.all.len()];
    costs.rows.iter().for_each(|row| *by_run[row.run].entry(row.stack).or_default() += row.value());
    let is_in_step = |own: &BTreeMap<StackId, f64>, other: &BTreeMap<StackId, f64>| {
        let [all_own, all_other] = [own, other].map(|stacks| stacks.values().sum::<f64>());
        let shared = own.keys().filter_map(|stack| other.get(stack)).sum::<f64>();
        own.len() * IN_STEP_SEES_FEWER < other.len()
            && shared < (1.0 - IN_STEP_LACKS) * all_other
            && (IN_STEP_HAS_MORE * shared..SAME_SCALE * all_other).contains(&all_own)
    };
    by_run.iter().map(|own| by_run.iter().any(|other| is_in_step(own, other))).collect()
}

/// What a row adds to the change of the mean, if the runs that are in step are left out. If that leaves only one side,
/// it is what the row adds to that.
pub(super) fn contribution(in_step: &[bool], base_runs: usize, sign: f64) -> impl Fn(&Row) -> f64 {
    let sides: [_; 2] = in_step.split_at(base_runs).into();
    let free = sides.map(|side| side.iter().filter(|&&is_in_step| !is_in_step).count() as f64);
    let signs = if free.contains(&0.0) { [1.0; 2] } else { [-sign, sign] };
    move |row| {
        let side = usize::from(row.run >= base_runs);
        if in_step[row.run] { 0.0 } else { signs[side] * row.value() / free[side] }
    }
}
