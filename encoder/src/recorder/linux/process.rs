//! The process and its machine, from `/proc`, under the JDK's event types so that its views and `jfrkit report` find them.

use std::fs;
use std::time::{Duration, Instant};

use jfrkit_format_spec::Event;

use super::modules::Modules;
use super::sampler::process_cpu_time;
use crate::recorder::periodic::Hook;

macro_rules! periodic_event {
    ($ty:ident, $name:literal, $label:literal, $period:literal { $($fields:tt)* }) => {
        #[derive(Event)]
        #[jfr(name = $name, label = $label, category = "Process", period = $period, write_only)]
        #[jfr(omit = ["duration", "thread", "stack_trace"])]
        struct $ty { $($fields)* }
    };
}

periodic_event!(CpuLoad, "jdk.CPULoad", "CPU Load", "1 s" {
    #[jfr(label = "Process User", unit = "percentage")]
    jvm_user: f32,
    #[jfr(label = "Process System", unit = "percentage")]
    jvm_system: f32,
    #[jfr(label = "Machine Total", unit = "percentage")]
    machine_total: f32,
});

periodic_event!(ResidentSetSize, "jdk.ResidentSetSize", "Resident Memory", "1 s" {
    #[jfr(unit = "bytes")]
    size: u64,
    #[jfr(unit = "bytes")]
    peak: u64,
});

periodic_event!(Threads, "jdk.JavaThreadStatistics", "Threads", "1 s" {
    active_count: i64,
    peak_count: i64,
});

periodic_event!(PhysicalMemory, "jdk.PhysicalMemory", "Physical Memory", "endChunk" {
    #[jfr(unit = "bytes")]
    total_size: u64,
    #[jfr(unit = "bytes")]
    used_size: u64,
});

periodic_event!(CpuInformation, "jdk.CPUInformation", "CPU", "beginChunk" {
    cpu: String,
    description: String,
    sockets: u32,
    cores: u32,
    hw_threads: u32,
});

periodic_event!(OsInformation, "jdk.OSInformation", "Operating System", "beginChunk" {
    os_version: String,
});

periodic_event!(NativeLibrary, "jdk.NativeLibrary", "Loaded Library", "beginChunk" {
    name: String,
    #[jfr(unit = "address")]
    base_address: u64,
    #[jfr(unit = "address")]
    top_address: u64,
    build_id: Option<String>,
});

/// The values of the lines such as `VmRSS: 1024 kB` that have this key.
fn values<'t>(text: &'t str, key: &str) -> impl Iterator<Item = &'t str> {
    text.lines().filter_map(move |line| line.split_once(':').filter(|it| it.0.trim() == key).map(|it| it.1.trim()))
}

/// The first number of each of `keys`.
fn numbers<const N: usize>(path: &str, keys: [&str; N]) -> Option<[u64; N]> {
    let text = fs::read_to_string(path).ok()?;
    let number = |key| values(&text, key).next()?.split(' ').next()?.parse().ok();
    keys.into_iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The times so far from which a load follows.
struct Usage {
    at: Instant,
    process: Duration,
    /// In the kernel's ticks, which are coarse, so they only split the process's time.
    user_and_system: [u64; 2],
    busy_and_all: [u64; 2],
    cpus: usize,
}

impl Usage {
    fn now() -> Option<Self> {
        /// In `/proc/self/stat`, counted from the field after the name.
        const USER_TIME_FIELD: usize = 11;
        let (own, machine) = (fs::read_to_string("/proc/self/stat").ok()?, fs::read_to_string("/proc/stat").ok()?);
        let mut times = own.rsplit_once(") ")?.1.split(' ').skip(USER_TIME_FIELD).map(|time| time.parse().ok());
        let ticks = Vec::from_iter(machine.lines().next()?.split_whitespace().filter_map(|it| it.parse::<u64>().ok()));
        // The columns for guest time are left out, since `user` and `nice` include them.
        let &[user, nice, system, idle, io_wait, irq, soft_irq, steal, ..] = &ticks[..] else { return None };
        let busy = user + nice + system + irq + soft_irq + steal;
        Some(Self {
            at: Instant::now(),
            process: process_cpu_time(),
            user_and_system: [times.next()??, times.next()??],
            busy_and_all: [busy, busy + idle + io_wait],
            cpus: machine.lines().skip(1).take_while(|line| line.starts_with("cpu")).count(),
        })
    }

    fn since(&self, before: &Self) -> CpuLoad {
        let rise = |now: [u64; 2], then: [u64; 2]| [0, 1].map(|at| now[at].saturating_sub(then[at]) as f32);
        let ([user, system], [busy, all]) =
            (rise(self.user_and_system, before.user_and_system), rise(self.busy_and_all, before.busy_and_all));
        let cpus = self.process.saturating_sub(before.process).div_duration_f32(self.at - before.at);
        let own = (cpus / self.cpus.max(1) as f32).min(1.0);
        let jvm_system = own * system / (user + system).max(1.0);
        CpuLoad { jvm_user: own - jvm_system, jvm_system, machine_total: (busy / all.max(1.0)).max(own) }
    }
}

fn cpu_information() -> Option<CpuInformation> {
    let text = fs::read_to_string("/proc/cpuinfo").ok()?;
    let hw_threads = values(&text, "processor").count() as u32;
    let sockets = std::collections::BTreeSet::from_iter(values(&text, "physical id")).len().max(1) as u32;
    let cores = values(&text, "cpu cores").next().and_then(|cores| cores.parse::<u32>().ok());
    Some(CpuInformation {
        cpu: std::env::consts::ARCH.to_owned(),
        description: values(&text, "model name").next().unwrap_or_default().to_owned(),
        sockets,
        cores: cores.map_or(hw_threads, |cores| cores * sockets),
        hw_threads,
    })
}

fn libraries() -> Vec<NativeLibrary> {
    let modules = Modules::current();
    let libraries = modules.loaded().map(|module| NativeLibrary {
        // Recordings get passed around, so the folder is left out.
        name: jfrkit_format_spec::native::file_name(&module.path_on_disk()),
        base_address: module.bias,
        top_address: module.code.end,
        build_id: module.build_id.clone(),
    });
    libraries.collect()
}

pub(in crate::recorder) fn hooks() -> Vec<Hook> {
    const KILOBYTE: u64 = 1024;
    let (mut last_usage, mut peak_count) = (None, 0);
    vec![
        Hook::committing(move || {
            let before = std::mem::replace(&mut last_usage, Usage::now());
            Some(last_usage.as_ref()?.since(&before?))
        }),
        Hook::committing(|| {
            let [size, peak] = numbers("/proc/self/status", ["VmRSS", "VmHWM"])?.map(|size| size * KILOBYTE);
            Some(ResidentSetSize { size, peak })
        }),
        Hook::committing(move || {
            let active_count = numbers("/proc/self/status", ["Threads"])?[0] as i64;
            peak_count = active_count.max(peak_count);
            Some(Threads { active_count, peak_count })
        }),
        Hook::committing(|| {
            let [total_size, free] =
                numbers("/proc/meminfo", ["MemTotal", "MemAvailable"])?.map(|size| size * KILOBYTE);
            Some(PhysicalMemory { total_size, used_size: total_size.saturating_sub(free) })
        }),
        Hook::committing(cpu_information),
        Hook::committing(|| {
            let release = fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
            Some(OsInformation { os_version: format!("Linux {}", release.trim()) })
        }),
        Hook::committing(libraries),
    ]
}
