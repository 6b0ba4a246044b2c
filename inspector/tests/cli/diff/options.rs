//! Arguments and the configuration file.

use super::{MadeUp, assert_says, diff, doubled, outcome, profile, report, unchanged};
use crate::support::{Run, Scratch, jfrkit};

fn configured(config: impl AsRef<[u8]>) -> Run {
    let scratch = Scratch::new();
    let config = scratch.file("gate.toml", config);
    diff([unchanged()], [doubled("rank")], &["--format", "json", "--config", config.to_str().unwrap()])
}

#[test]
fn costs_per_operation_make_runs_of_unequal_length_alike() {
    let serving = |requests: u64, bytes| {
        let made =
            profile(|_| requests).declare("shop.Request", &[]).events("shop.Request", requests, "", |fields| fields);
        made.objects("jdk.ObjectAllocationSample", 10 * requests, "a.App.order", "a.Order", bytes)
    };
    let per = |head: MadeUp, event| diff([serving(100, 1000)], [head], &["--format", "json", "--per", event]);
    assert_eq!(outcome(&report(per(serving(300, 1000), "Request"))), "pass");
    let worse = report(per(serving(50, 2000), "Request"));
    assert_eq!(
        (outcome(&worse).as_str(), &worse["per"]),
        ("regression; allocation worse a.App.order", &"shop.Request".into())
    );
    assert_eq!(
        [&worse["findings"][0]["before"], &worse["findings"][0]["after"]].map(|bytes| bytes.as_f64().unwrap().round()),
        [1e4, 2e4]
    );
    per(serving(100, 1000), "Reqest").fails(2, "did you mean `shop.Request`?");
    per(unchanged(), "Request").fails(2, "head run 1 has no `shop.Request` events");
}

#[test]
fn a_configuration_works_however_it_was_saved() {
    assert_eq!(outcome(&report(configured(""))), "regression; cpu worse a.App.rank");
    let text = "# gate\r\n[ignore]\r\nmethods = [\"App.rank\"]\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for config in [
        format!("\u{feff}{text}").as_bytes(),
        &utf16,
        b"ignore.methods = 'rank, audit'",
        b"[cpu]\nmin-change = '150 %'",
        b"[cpu]\nmin_share = '30%'",
    ] {
        assert_eq!(outcome(&report(configured(config))), "pass", "{}", String::from_utf8_lossy(config));
    }
    assert_eq!(outcome(&report(configured("library = 'a.App.rank'"))), "regression; cpu worse a.App.serve");
    assert_eq!(outcome(&report(configured("ignore.threads = 'ma*'"))), "inconclusive");
    assert_eq!(configured("fail-on-inconclusive = true\nignore.kinds = ['cpu']").code, 1);
}

#[test]
fn a_mistake_in_a_configuration_is_never_silent() {
    configured("[cpu]\nmin-chnage = '5%'").fails(2, "unknown field `min-chnage`");
    configured("[cpu]\nmin-change = 5").fails(2, "could be a fraction or a percentage");
    configured("[cpu]\nmin-change = '2,5%'").fails(2, "ambiguous");
    configured("significance = 0.95").fails(2, "chance of a false alarm");
    assert_says(&report(configured("ignore.methods = 'App.rnak'"))["warnings"], "did you mean `a.App.rank`?");
}

#[test]
fn files_are_checked_before_they_are_judged() {
    let scratch = Scratch::new();
    let [base, head] = ["base.jfr", "head.jfr"].map(|name| scratch.file(name, unchanged().build()));
    jfrkit!("diff", base).fails(2, "name two recordings");
    jfrkit!("diff", base, scratch.path("absent.jfr")).fails(2, "absent.jfr");
    jfrkit!("diff", "--base", base, base, "--head", head).fails(2, "named twice");
    jfrkit!("diff", "-o", head, base, head).fails(2, "also an input");
    let cut = scratch.file("cut.jfr", [unchanged().build(), unchanged().build()[..500].to_vec()].concat());
    assert!(jfrkit!("diff", base, cut).fails(3, "cut.jfr").stdout.starts_with("Verdict: inconclusive"));
}
