//! All that is known of each process, gathered in one pass.

use super::accounts::{Account, ReadWithLedger, settle};
use super::activity::{Activities, Activity, ListRequests, ReadActivities, Request};
use super::code::{Code, read_code};
use super::doing::Classifier;
use super::dumps::{Dumps, ReadDumps};
use super::facts::{Facts, FindFacts};
use super::secrets::FindSecrets;
use super::vitals::{ReadVitals, Vitals};
use crate::error::Result;
use crate::ids::ById;
use crate::jvm::application::Application;
use crate::jvm::resolve::Naming;
use crate::jvm::source::Kind;
use crate::jvm::stacks::{StackId, ThreadId};
use crate::select::coverage::{Coverage, Survey};
use crate::select::{ByProcess, FindApplication, Input};

/// This many activities of each source tell shares to about a percent.
const ACTIVITIES_KEPT: usize = 6_000;

pub(crate) struct Process {
    /// Among its others are the waits that never ended.
    pub(crate) activities: Activities,
    pub(crate) code: ById<StackId, Code>,
    pub(crate) accounts: Vec<Account>,
    pub(crate) vitals: Vitals,
    pub(crate) dumps: Dumps,
    /// What the threads that were not running did in those.
    pub(crate) glimpses: Vec<Activity>,
    /// The stack of each thread in each of those.
    pub(crate) dumped: Vec<(ThreadId, StackId)>,
    pub(crate) facts: Facts,
    pub(crate) application: Application,
    pub(crate) coverage: Coverage,
    /// What the secrets in its recordings are called.
    pub(crate) secrets: Vec<String>,
    /// Only if it was read whole.
    pub(crate) requests: Vec<Request>,
}

pub(crate) fn read_processes(input: &mut Input) -> Result<Vec<Process>> {
    read(input, false)
}

/// Without thinning, and with each request, so in memory that grows with the input.
pub(crate) fn read_whole_processes(input: &mut Input) -> Result<Vec<Process>> {
    read(input, true)
}

fn read(input: &mut Input, is_whole: bool) -> Result<Vec<Process>> {
    input.will_give_figures();
    let activities = ReadActivities {
        kinds: &[Kind::Cpu, Kind::Wall, Kind::Wait, Kind::Allocation, Kind::Exceptions],
        naming: Naming { normalise: true, tells_threads_apart: true, shortens: true, ..Naming::default() },
        threads: true,
        times: true,
        most: (!is_whole).then_some(ACTIVITIES_KEPT),
        limits_rate: true,
        in_detail: true,
        ..ReadActivities::default()
    };
    let analyses = (
        (ReadWithLedger(activities), ReadVitals, ReadDumps, is_whole.then_some(ListRequests)),
        (FindApplication, Survey, FindFacts, FindSecrets),
    );
    let mut processes = Vec::new();
    for (((mut activities, ledger), vitals, dumps, requests), (evidence, coverage, facts, secrets)) in
        input.analyse(ByProcess(analyses))?
    {
        let (application, stacks) = (Application::of(&input.named_application, &evidence), &mut activities.stacks);
        let glimpses = Vec::from_iter(dumps.kept.iter().map(|dump| dump.activities(stacks)));
        let (unfinished, dumped) = (dumps.unfinished_waits(&ledger, stacks), dumps.stacks(stacks));

        let at_the_console = dumps.main_thread_at_the_console(stacks);
        let mut code = read_code(&activities.stacks, &application);
        at_the_console.into_iter().for_each(|stack| code[stack].awaits_a_task = true);
        let mut classifier = Classifier::new(&activities.stacks, &code);
        let accounts = settle(ledger, &activities, (&dumps, &glimpses), vitals.seconds_stopped(), &mut classifier);
        activities.others.extend(unfinished);
        let glimpses = glimpses.concat();
        processes.push(Process {
            activities,
            code,
            accounts,
            vitals,
            dumps,
            glimpses,
            dumped,
            facts,
            application,
            coverage,
            secrets,
            requests: requests.unwrap_or_default(),
        });
    }
    let frames = processes.iter().flat_map(|it| it.activities.stacks.frames.values().iter());
    let unmatched = Application::Named(input.named_application.clone()).unmatched(frames);
    unmatched.into_iter().for_each(|warning| input.warn(warning));
    Ok(processes)
}
