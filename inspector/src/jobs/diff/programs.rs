//! A run can hold several programs, as when a build tool starts tests. Each is compared with itself.

use std::collections::BTreeSet;

use super::run::Run;
use super::tuning::SAMPLES_OF_A_PROGRAM;
use crate::jvm::harness::{JMH_FORK, is_build_tool};

pub(super) struct Programs {
    /// Each with its runs on the base and on the head.
    pub(super) compared: Vec<(String, [Vec<Run>; 2])>,
    /// Those that only start the code under test.
    pub(super) left_out: BTreeSet<String>,
}

impl Programs {
    /// `sides` has, for each run, its programs in the order in which they came.
    pub(super) fn sort(mut sides: [Vec<Vec<Run>>; 2]) -> Self {
        let all = || sides.iter().flatten().flatten();
        let has_forks = all().any(|run| run.program == JMH_FORK);
        // A build tool may also run the tests itself, and start a JVM only to ask for its version.
        let does_work = |run: &Run| !is_build_tool(&run.program) && run.cpu.total().samples >= SAMPLES_OF_A_PROGRAM;
        let has_workers = all().any(does_work);
        let only_starts = |run: &Run| match has_forks {
            true => run.program != JMH_FORK,
            false => has_workers && is_build_tool(&run.program),
        };
        let mut left_out = BTreeSet::new();
        for run in sides.iter_mut().flatten().filter(|run| !run.iter().all(only_starts)) {
            left_out.extend(run.extract_if(.., |it| only_starts(it)).map(|it| it.program).filter(|it| !it.is_empty()));
        }

        // A jar may be renamed with its version, and then only their order tells which programs are the same.
        let first = Vec::from_iter(sides[0][0].iter().map(|run| run.program.clone()));
        let is_renamed = |run: &Run| !first.contains(&run.program);
        let mut compared = Vec::<(String, [Vec<Run>; 2])>::new();
        for (side, runs) in sides.into_iter().enumerate() {
            for programs in runs {
                let goes_by_order = programs.len() == first.len() && programs.iter().any(is_renamed);
                for (position, run) in programs.into_iter().enumerate() {
                    let name = if goes_by_order { &first[position] } else { &run.program };
                    let at = compared.iter().position(|(known, _)| known == name).unwrap_or(compared.len());
                    compared.extend((at == compared.len()).then(|| (name.clone(), Default::default())));
                    compared[at].1[side].push(run);
                }
            }
        }
        Self { compared, left_out }
    }
}
