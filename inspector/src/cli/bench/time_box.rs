//! Tells a loop that runs for a fixed time from one that does a fixed amount of work: if it is slowed down, it ends as
//! soon as ever, and has done less.

use std::time::Duration;

use jfrkit::diff::Usage;

use super::process::Group;

/// Runs whose lengths are within this factor of each other may be time-boxed.
const SAME_LENGTH: f64 = 1.15;
/// In a shorter run, starting up is too much of the time.
const SHORTEST: Duration = Duration::from_secs(1);
/// The pauses are as short as a container's throttling, so that no timeout notices them.
const PAUSE_MILLIS: u128 = 50;
/// The parts of the usual length between which every other moment is a pause.
const BRAKED: [f64; 2] = [0.3, 0.9];
const PAUSED: f64 = (BRAKED[1] - BRAKED[0]) / 2.0;
/// A time-boxed run gains less than this fraction of the pauses in length, and loses more than it in CPU time.
const TELLING: f64 = 1.0 / 3.0;

#[derive(Clone, Copy)]
pub(super) struct Brake {
    wall: Duration,
    cpu: Duration,
}

impl Brake {
    /// If the runs of both sides took so nearly the same time that it is worth one more run of the head.
    pub(super) fn worth_trying([base, head]: [&[Usage]; 2]) -> Option<Self> {
        let walls = || base.iter().chain(head).map(|usage| usage.wall);
        let (least, most, runs) = (walls().min()?, walls().max()?, head.len() as u32);
        let cpu = head.iter().map(|usage| usage.cpu).sum::<Option<Duration>>()? / runs;
        let wall = head.iter().map(|usage| usage.wall).sum::<Duration>() / runs;
        (least >= SHORTEST && most <= least.mul_f64(SAME_LENGTH)).then_some(Self { wall, cpu })
    }

    pub(super) fn apply(self, group: Group, elapsed: Duration) {
        let is_braked = (BRAKED[0]..BRAKED[1]).contains(&elapsed.div_duration_f64(self.wall));
        group.set_paused(is_braked && (elapsed.as_millis() / PAUSE_MILLIS).is_multiple_of(2));
    }

    /// A program that mostly waits also ends on time, but still does all of its work.
    pub(super) fn shows_a_time_box(self, braked: Usage) -> bool {
        let least_loss = TELLING * PAUSED * self.cpu.min(self.wall).as_secs_f64();
        braked.wall.abs_diff(self.wall) < self.wall.mul_f64(TELLING * PAUSED)
            && braked.cpu.is_some_and(|cpu| self.cpu.saturating_sub(cpu).as_secs_f64() > least_loss)
            && self.cpu > self.wall.mul_f64(PAUSED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(wall: f64, cpu: f64) -> Usage {
        let [wall, cpu] = [wall, cpu].map(Duration::from_secs_f64);
        Usage { cpu: Some(cpu), wall, window: None, lost_a_process: false }
    }

    #[test]
    fn only_a_run_that_ends_on_time_with_less_done_is_time_boxed() {
        let brake = |cpu| Brake::worth_trying([&[usage(10.2, cpu)], &[usage(10.0, cpu)]]).unwrap();
        assert!(brake(12.0).shows_a_time_box(usage(10.1, 9.0)));
        assert!(!brake(12.0).shows_a_time_box(usage(13.0, 12.0)), "it did a fixed amount of work");
        assert!(!brake(12.0).shows_a_time_box(usage(8.0, 7.0)), "the machine got faster");
        assert!(!brake(5.0).shows_a_time_box(usage(10.1, 5.0)), "it caught up with a fixed rate");
        assert!(!brake(1.0).shows_a_time_box(usage(10.1, 0.8)), "it mostly waits");
        assert!(Brake::worth_trying([&[usage(8.0, 8.0)], &[usage(10.0, 10.0)]]).is_none());
    }
}
