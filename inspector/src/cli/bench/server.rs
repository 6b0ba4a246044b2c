//! A program that is measured while another command sends it load.

use std::time::{Duration, Instant, SystemTime};

use jfrkit::Result;
use jfrkit::diff::Usage;

use super::process::{self, Group, Processes};
use super::script::{Output, Script};
use super::time_box::Brake;
use crate::options::duration;

const BETWEEN_TRIES: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(next_help_heading = "A server (the command starts it, and jfrkit stops it)")]
pub(super) struct ServerOptions {
    /// The shell command that sends a fixed number of requests; only its time counts
    #[arg(long, value_name = "COMMAND", requires = "ready", conflicts_with_all = ["since", "until"])]
    load: Option<String>,
    /// The shell command that succeeds once the server is ready; it is tried until it does
    #[arg(long, value_name = "COMMAND", requires = "load")]
    ready: Option<String>,
    /// Give up if the server is not ready after this long
    #[arg(long, value_name = "TIME", requires = "load", default_value = "2m", value_parser = duration)]
    ready_timeout: Duration,
    /// A shell command to run before the load, or a time for which to repeat the load first
    #[arg(long, value_name = "COMMAND|TIME", requires = "load")]
    warm_up: Option<String>,
}

/// A server that has been started.
pub(super) struct Server<'a, 'o> {
    pub(super) name: &'a str,
    pub(super) group: Group,
    pub(super) output: &'a mut Output<'o>,
    pub(super) processes: &'a mut Processes,
    pub(super) redacts: bool,
}

impl Server<'_, '_> {
    /// A script that starts a daemon ends at once, with success.
    fn check(&mut self, when: &str) -> Result<()> {
        let failure = self.processes.status(self.group).filter(|status| !status.success());
        failure.map_or(Ok(()), |status| Err(self.output.error(self.name, &format!("ended with {status} {when}"))))
    }

    /// Both sides get the same one, from the current folder.
    fn script(&self, text: &str) -> Script {
        Script { text: text.to_owned(), tree: None, redacts: self.redacts }
    }

    fn await_ready(&mut self, ready: &str, timeout: Duration) -> Result<()> {
        let (script, start) = (self.script(ready), Instant::now());
        loop {
            let group = self.processes.start(&mut script.command()?.0)?;
            let status = self.processes.wait(group, || start.elapsed() < timeout)?;
            self.check("before it was ready")?;
            match status {
                Some(status) if status.success() => return Ok(()),
                _ if start.elapsed() < timeout => std::thread::sleep(BETWEEN_TRIES),
                _ => return Err(self.output.error(self.name, &format!("was not ready after {timeout:?}"))),
            }
        }
    }

    fn send(&mut self, what: &str, text: &str, meanwhile: impl FnMut()) -> Result<()> {
        let sent = self.script(text).run(&format!("the {what} of {}", self.name), self.processes, meanwhile);
        self.check(&format!("during the {what}")).and(sent)
    }
}

impl ServerOptions {
    pub(super) fn are_given(&self) -> bool {
        self.load.is_some()
    }

    pub(super) fn measure(&self, mut server: Server<'_, '_>, brake: Option<Brake>) -> Result<Usage> {
        let [ready, load] = [&self.ready, &self.load].map(|script| script.as_deref().unwrap_or_default());
        server.await_ready(ready, self.ready_timeout)?;
        let start = Instant::now();
        match self.warm_up.as_deref().map(|text| (text, duration(text))) {
            Some((_, Ok(length))) => {
                while start.elapsed() < length {
                    server.send("warm-up", load, || {})?;
                }
            }
            Some((script, Err(_))) => server.send("warm-up", script, || {})?,
            None => {}
        }
        let (cpu_before, since, start, group) =
            (process::cpu_of_the_living(), SystemTime::now(), Instant::now(), server.group);
        server.send("load", load, || brake.iter().for_each(|brake| brake.apply(group, start.elapsed())))?;
        let (wall, cpu) = (start.elapsed(), process::cpu_of_the_living().zip(cpu_before));
        let cpu = cpu.map(|(after, before)| after.saturating_sub(before));
        Ok(Usage { cpu, wall, window: Some([since, since + wall]), lost_a_process: false })
    }
}
