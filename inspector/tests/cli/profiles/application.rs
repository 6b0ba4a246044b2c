//! Which code is taken for the application's.

use jfrkit::decoder::Recording;
use jfrkit::view::Value;
use jfrkit::{Input, Query};

use crate::support::on;
use jfrkit_fixtures::MadeUp;

const THREAD: &str = "java.lang.Thread.run";
const H2: &str = "org.h2.jdbc.JdbcStatement.execute;org.h2.mvstore.Cursor.next";
const LUCENE_MERGE: &str = "org.apache.lucene.index.MergeThread.run;org.apache.lucene.index.SegmentMerger.merge";
const TOMCAT: &str = "java.lang.Thread.run;org.apache.catalina.core.StandardWrapperValve.invoke";
const FILTERS: &str = "com.vendor.AuthFilter.doFilter;org.apache.catalina.core.ApplicationFilterChain.doFilter";
const SAMPLES: u64 = 5;

fn recording(arguments: &str, stacks: &[&str]) -> Vec<u8> {
    stacks.iter().fold(MadeUp::jvm().arguments(arguments), |made, stack| made.samples(SAMPLES, stack)).build()
}

/// The application's innermost method in each stack.
fn sites(recording: Vec<u8>, named: &str) -> Vec<String> {
    let mut input = Input::new(Recording::from_bytes(recording)).application(named);
    let table = Query::new("ExecutionSample").show("site").unwrap().table(&mut input).unwrap();
    let site = |row: &Vec<Value>| if let Value::Text(site) = &row[0] { site.clone() } else { "-".to_owned() };
    table.rows.iter().step_by(SAMPLES as usize).map(site).collect()
}

#[track_caller]
fn check(arguments: &str, stacks_and_sites: &[(String, &str)]) {
    let (stacks, expected): (Vec<&str>, Vec<&str>) =
        stacks_and_sites.iter().map(|(stack, site)| (&**stack, *site)).unzip();
    assert_eq!(sites(recording(arguments, &stacks), ""), expected);
}

#[test]
fn the_main_class_names_the_application_and_libraries_need_no_list() {
    for arguments in ["com.acme.shop.Main 80", "shop/com.acme.shop.Main", "/opt/my shop/shop.jar", ""] {
        check(
            arguments,
            &[
                (format!("com.acme.shop.Main.main;com.acme.orders.Dao.find;{H2}"), "com.acme.orders.Dao.find"),
                (LUCENE_MERGE.to_owned(), "-"),
            ],
        );
    }
    check(
        "com.acme.shop.Main",
        &[(format!("...;com.acme.Dao.find;{H2}"), "com.acme.Dao.find"), (format!("...;{H2}"), "-")],
    );
}

#[test]
fn a_main_method_that_only_starts_other_code_is_not_all() {
    check("Start", &[("Start.main;shop.Shop.serve;shop.Dao.find;java.util.List.add".to_owned(), "shop.Dao.find")]);
}

#[test]
fn spring_boots_launcher_is_not_the_application() {
    let launcher = "org.springframework.boot.loader.launch.JarLauncher.main;java.lang.reflect.Method.invoke";
    let spring =
        "org.springframework.web.method.support.InvocableHandlerMethod.doInvoke;java.lang.reflect.Method.invoke";
    let request = format!("...;{spring};io.acme.web.Orders.get;org.springframework.jdbc.core.JdbcTemplate.query;{H2}");
    check("shop.jar", &[(request, "io.acme.web.Orders.get"), (format!("{THREAD};org.h2.mvstore.Writer.run"), "-")]);
    let sample = "org.springframework.samples.clinic.Clinic";
    check(
        "clinic.jar",
        &[(
            format!("{launcher};{sample}.main;org.springframework.boot.SpringApplication.run"),
            &format!("{sample}.main"),
        )],
    );
}

#[test]
fn in_a_server_the_application_is_what_handles_requests() {
    let servlet = format!("{TOMCAT};{FILTERS};javax.servlet.http.HttpServlet.service;de.acme.Shop.doGet");
    check(
        "org.apache.catalina.startup.Bootstrap start",
        &[
            (format!("{servlet};{H2}"), "de.acme.Shop.doGet"),
            (format!("{TOMCAT};com.vendor.AuthFilter.doFilter;com.vendor.Tokens.check"), "-"),
            (
                "org.apache.catalina.startup.Bootstrap.main;org.apache.catalina.core.StandardServer.await".to_owned(),
                "-",
            ),
            (LUCENE_MERGE.to_owned(), "-"),
        ],
    );
}

#[test]
fn in_a_jmh_fork_the_application_is_the_benchmarks_code() {
    let harness =
        format!("{THREAD};org.openjdk.jmh.runner.BenchmarkHandler$BenchmarkTask.call;java.lang.reflect.Method.invoke");
    for package in ["com.acme.bench", "org.openjdk.jmh.samples"] {
        let stub = format!("{harness};{package}.jmh_generated.Parse_jmhTest.parse_thrpt_jmhStub");
        check(
            "org.openjdk.jmh.runner.ForkedMain 127.0.0.1 4711",
            &[(format!("{stub};{package}.Parse.parse;{H2}"), &format!("{package}.Parse.parse")), (stub, "-")],
        );
    }
}

#[test]
fn without_a_main_class_threads_and_event_types_tell() {
    let worker = format!("{THREAD};shop.Worker.run;org.apache.lucene.index.IndexWriter.addDocument");
    check("", &[(worker, "shop.Worker.run"), (LUCENE_MERGE.to_owned(), "-")]);
    let cut = MadeUp::jvm().declare("shop.Request", &[]).events("shop.Request", 1, "", |fields| fields);
    assert_eq!(sites(cut.samples(1, &format!("...;shop.Dao.find;{H2}")).build(), ""), ["shop.Dao.find"]);
}

#[test]
fn a_rust_program_is_its_own_crates() {
    let start =
        "shop_server._start;libc.so.6.__libc_start_main;shop_server.main;std::rt.lang_start_internal;shop_server.main";
    check(
        "",
        &[
            (
                format!("{start};<shop_core::Mail as core::str::FromStr>.from_str;regex::builders.build"),
                "<shop_core::Mail as core::str::FromStr>.from_str",
            ),
            (format!("{start};shop_server::api.list;serde_json::ser.to_string"), "shop_server::api.list"),
        ],
    );
    let worker = "libc.so.6.clone3;std::sys::thread.start;tokio::runtime::worker.run";
    check(
        "",
        &[
            (format!("{worker};shop::api.list;sqlx::query.fetch"), "shop::api.list"),
            (format!("{worker};sqlx::pool.reap"), "-"),
        ],
    );
}

#[test]
fn the_application_can_be_named_and_every_report_says_what_was_taken() {
    let stack = format!("shop.Main.main;shop.Dao.find;{H2}");
    for named in ["org.h2.*", "org.h2", "org.h2.mvstore.Cursor", "*.Cursor.*"] {
        assert_eq!(sites(recording("", &[&stack]), named), ["org.h2.mvstore.Cursor.next"], "{named}");
    }
    let made = MadeUp::jvm().samples(1, &stack).objects("jdk.JavaMonitorEnter", 1, &stack, "org.h2.Store", 1000);
    let waiting =
        made.declare("jdk.VirtualThreadPinned", &[]).events("jdk.VirtualThreadPinned", 1, &stack, |it| it).build();
    let locks = on(&waiting, "locks").ok();
    assert!(locks.contains("from      shop.Dao.find\n") && locks.contains("Application: shop (main class)"), "{locks}");
    assert!(on(&waiting, "locks --app org.h2.jdbc").ok().contains("from      org.h2.jdbc.JdbcStatement.execute\n"));
    assert!(on(&waiting, "view --app shop pinned-threads").ok().contains("\nshop.Dao.find("));
    for format in ["flamegraph", "firefox"] {
        assert!(on(&waiting, &format!("convert --to {format}")).ok().contains("application: shop (main class)"));
    }
    on(&waiting, "convert --to flamegraph --app shpo")
        .warns(&["no method matches the application `shpo`; did you mean `shop`?"]);
}

#[test]
fn a_view_blames_the_application_and_not_its_libraries() {
    let made =
        MadeUp::jvm().arguments("shop.Main").declare("jdk.VirtualThreadPinned", &["duration: long @Timespan(TICKS)"]);
    let pin = |made: MadeUp, stack, nanos| made.events("jdk.VirtualThreadPinned", 1, stack, |fields| fields.int(nanos));
    let made = pin(made, "shop.Main.main;shop.Orders.save;org.postgresql.Query.run;java.lang.Thread.sleep", 9);
    let made = pin(made, "java.lang.Thread.run;com.zaxxer.hikari.Keeper.run;java.lang.Thread.sleep", 5);
    let rows = on(&made.build(), "view --format csv pinned-threads").ok();
    assert!(rows.ends_with("\nshop.Orders.save(),1,9,9\ncom.zaxxer.hikari.Keeper.run(),1,5,5\n"), "{rows}");
}
