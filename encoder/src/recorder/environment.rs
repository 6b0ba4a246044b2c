//! `JFRKIT_RECORD`: a path, and then options with commas between them.

use std::env::{self, VarError};
use std::path::Path;
use std::time::Duration;

use jfrkit_codegen::rules::{parse_duration, parse_period};

use super::builder::{NO_LIMIT, PROCESS_ID};
use super::{Period, Recorder, RecorderBuilder, Sampling, Settings, earlier};
use crate::error::{Error, Result};

const VARIABLE: &str = "JFRKIT_RECORD";
const KEYS: &str =
    "sampling, wall, heap, process, disk, maxsize, maxage, flush, lossless, repository, panic, signal and TYPE#SETTING";

pub(super) struct Request<'a> {
    builder: RecorderBuilder,
    path: &'a str,
    is_on_disk: bool,
}

pub(super) fn start(builder: RecorderBuilder) -> Result<Option<Recorder>> {
    let given = match env::var(VARIABLE) {
        Ok(text) if !text.trim().is_empty() => text,
        Err(VarError::NotUnicode(_)) => return Err(Error::invalid(format!("{VARIABLE} is not UTF-8"))),
        _ => return Ok(None),
    };
    let text = given.replace(PROCESS_ID, &std::process::id().to_string());
    let Request { mut builder, path, is_on_disk } =
        parse(builder, &text).map_err(|cause| Error::invalid(format!("{VARIABLE}: {cause}")))?;
    builder.options.name_pattern = Path::new(path_in(&given)).file_name().map(|name| name.to_string_lossy().into());
    if is_on_disk {
        return builder.start(path).map(Some);
    }
    let recorder = builder.start_in_memory()?;
    earlier::make_way(Path::new(path), &recorder.session.options).map(|()| Some(recorder))
}

fn path_in(text: &str) -> &str {
    let first = text.split(',').next().unwrap_or_default().trim();
    // The JVM's option has a key for the path.
    first.strip_prefix("filename=").unwrap_or(first)
}

pub(super) fn parse(builder: RecorderBuilder, text: &str) -> Result<Request<'_>, String> {
    let (path, parts) = (path_in(text), text.split(',').skip(1).map(str::trim));
    let is_an_option = path.split_once('=').is_some_and(|(key, _)| !key.contains(['/', '\\']));
    if path.is_empty() || is_an_option {
        return Err("it begins with the recording's path, as in app.jfr,sampling=10ms".into());
    }
    let first = Request { builder, path, is_on_disk: true };
    let request = parts.filter(|part| !part.is_empty()).try_fold(first, |request, part| {
        let (key, value) = part.split_once('=').unwrap_or((part, ""));
        request.with(key.trim(), value.trim()).map_err(|cause| format!("`{}`: {cause}", key.trim()))
    })?;
    if !request.is_on_disk && request.builder.signal_dump.is_none() && request.builder.options.panic_dump.is_none() {
        return Err("`disk`: with disk=false only a dump writes the file, so add signal=USR2 or panic=true".into());
    }
    Ok(request)
}

impl Request<'_> {
    fn with(self, key: &str, value: &str) -> Result<Self, String> {
        let Self { mut builder, path, mut is_on_disk } = self;
        let is_off = flag(value) == Ok(false);
        match &*key.to_ascii_lowercase() {
            "sampling" if is_off => builder = builder.without_sampling(),
            "sampling" => builder = builder.sampling(sampling(value)?),
            "wall" if is_off => builder.options.wall_period = None,
            "wall" => builder = builder.wall_sampling(parse_duration(value)?),
            "heap" if is_off => builder = builder.without_heap_sampling(),
            "heap" => builder = builder.heap_sampling(bytes(value)?),
            "process" => builder = builder.record_process(flag(value)?),
            "disk" => is_on_disk = flag(value)?,
            // As for a JVM, 0 is no limit.
            "maxsize" => builder = builder.max_size(Some(bytes(value)?).filter(|&size| size > 0).unwrap_or(NO_LIMIT)),
            "maxage" => builder.options.max_age = Some(duration(value)?).filter(|age| !age.is_zero()),
            "flush" => builder = builder.flush_interval(parse_duration(value)?),
            "lossless" => builder = builder.lossless(flag(value)?),
            "repository" if value.is_empty() => return Err("it needs a folder".into()),
            "repository" => builder = builder.repository_in(value),
            "panic" => builder.options.panic_dump = flag(value)?.then(|| path.into()),
            "signal" => builder = builder.dump_on_signal(signal(value)?, path),
            _ => {
                let (name, setting) =
                    key.split_once('#').ok_or_else(|| format!("there is no such key; the keys are {KEYS}"))?;
                builder = builder.configure_named(name.trim_start_matches('+'), settings(setting, value)?);
            }
        }
        Ok(Self { builder, path, is_on_disk })
    }
}

fn flag(value: &str) -> Result<bool, String> {
    match &*value.to_ascii_lowercase() {
        "true" | "on" | "" => Ok(true),
        "false" | "off" => Ok(false),
        _ => Err(format!("{value:?} is neither true nor false")),
    }
}

fn sampling(value: &str) -> Result<Sampling, String> {
    match value.strip_suffix("/s") {
        _ if flag(value).is_ok() => Ok(Sampling::default()),
        Some(rate) => {
            rate.trim().parse().map(Sampling::Rate).map_err(|_| format!("{value:?} is not a rate, such as 200/s"))
        }
        None => parse_duration(value).map(Sampling::Period),
    }
}

/// As a JVM's options have it: `512k` and `512KB` are both 524,288.
fn bytes(value: &str) -> Result<u64, String> {
    let (digits, unit) = value.split_at(value.find(|c: char| !c.is_ascii_digit()).unwrap_or(value.len()));
    let unit = unit.trim().to_ascii_lowercase();
    let power =
        ["", "k", "m", "g"].iter().position(|prefix| ["", "b", "ib"].iter().any(|end| unit == [*prefix, end].concat()));
    let bytes = digits.parse::<u64>().ok().zip(power).and_then(|(count, power)| count.checked_mul(1 << (10 * power)));
    bytes.ok_or_else(|| format!("{value:?} is not an amount of data, such as 512k or 100m"))
}

fn signal(value: &str) -> Result<i32, String> {
    #[cfg(unix)]
    const NAMES: &[(&str, i32)] =
        &[("USR1", libc::SIGUSR1), ("USR2", libc::SIGUSR2), ("HUP", libc::SIGHUP), ("QUIT", libc::SIGQUIT)];
    #[cfg(not(unix))]
    const NAMES: &[(&str, i32)] = &[];
    let name = value.to_ascii_uppercase();
    let named = NAMES.iter().find(|it| it.0 == name.trim_start_matches("SIG")).map(|it| it.1);
    named.or_else(|| value.parse().ok()).ok_or_else(|| format!("{value:?} is not a signal, such as USR2"))
}

fn duration(value: &str) -> Result<Duration, String> {
    if value == "0" { Ok(Duration::ZERO) } else { parse_duration(value) }
}

fn settings(setting: &str, value: &str) -> Result<Settings, String> {
    match &*setting.to_ascii_lowercase() {
        "enabled" => Ok(Settings::new().enabled(flag(value)?)),
        "threshold" => Ok(Settings::new().threshold(duration(value)?)),
        "stacktrace" => Ok(Settings::new().stack_trace(flag(value)?)),
        "period" => parse_period(value).map(|_| Settings::new().period(Period::parse(value))),
        _ => Err("there is no such setting; the settings are enabled, threshold, stackTrace and period".into()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_limit_of_zero_is_none() {
        let options = super::parse(crate::Recorder::builder(), "a.jfr,maxsize=0,maxage=0").unwrap().builder.options;
        assert_eq!((options.max_size(), options.max_age), (super::NO_LIMIT, None));
    }
}
