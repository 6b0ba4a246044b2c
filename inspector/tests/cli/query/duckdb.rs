//! The same questions of real recordings, put to `query` and to DuckDB.

use jfrkit::decoder::Recording;
use serde_json::Value;

use crate::convert::python;
use crate::support::{Scratch, on, on_one_clock, service};

const VIEWS: &str = "
    create view requests as from 'lake/service.Request/*.parquet';
    create view waits as select *, list_filter(frames, lambda it: it like 'Service.%')[1] as site, frames[1] as method from (
        select 'jdk.ThreadPark' as type, startTime, duration, eventThread, stackTrace from 'lake/jdk.ThreadPark/*.parquet'
        union all select 'jdk.SocketRead', startTime, duration, eventThread, stackTrace from 'lake/jdk.SocketRead/*.parquet'
    ) left join 'lake/stacks/*.parquet' on stackTrace = id;
    create view within as select waits.*, route, status, requests.duration as request_duration from waits join requests
        on waits.eventThread = requests.eventThread and epoch_ns(waits.startTime) >= epoch_ns(requests.startTime)
        and epoch_ns(waits.startTime) + waits.duration <= epoch_ns(requests.startTime) + requests.duration;";

const QUESTIONS: [(&str, &str); 7] = [
    (
        "Request --by route --show count,p99(duration),p50(duration),sum(bytes) --sort p99(duration) --top 2",
        "select route, count(*), quantile_disc(duration, 0.99) p, quantile_disc(duration, 0.5), sum(bytes) from requests
         group by 1 order by p desc limit 2",
    ),
    (
        "Request --where status=500~or~bytes<100 --where route!=/c* --by status,route --sort status,route \
         --show min(bytes),max(duration),distinct(thread),mean(bytes)",
        "select status, route, min(bytes), max(duration), count(distinct eventThread), avg(bytes) from requests
         where (status = 500 or bytes < 100) and route not like '/c%' group by all order by 1, 2",
    ),
    (
        "Request --by status --show share,share(bytes)",
        "select status, count(*) / sum(count(*)) over (), sum(bytes) / sum(sum(bytes)) over () from requests
         group by 1 order by 2 desc",
    ),
    ("Request --show route,duration --top 5", "select route, duration from requests order by duration desc limit 5"),
    (
        "ThreadPark,SocketRead --by type,method,site --show sum(duration),count",
        "select type, method, site, sum(duration) total, count(*) from waits group by all order by total desc",
    ),
    (
        "ThreadPark,SocketRead --during Request --by during.route,site --show sum(duration),count",
        "select route, site, sum(duration) total, count(*) from within group by all order by total desc",
    ),
    (
        "ThreadPark,SocketRead --during Request~where~duration~>~20~ms --by during.status --show sum(duration),count",
        "select status, sum(duration) total, count(*) from within where request_duration > 20e6
         group by all order by total desc",
    ),
];

fn rows(recording: &[u8], query: &str) -> Vec<Vec<Value>> {
    let table: Value =
        serde_json::from_str(&on(recording, &format!("query --json {query}")).ok_with_shortfalls()).unwrap();
    table["rows"].as_array().unwrap().iter().map(|row| row.as_object().unwrap().values().cloned().collect()).collect()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn duckdb_gives_the_same_answers() {
    for version in [11, 25] {
        // SQL compares times, not ticks, so it would miss a wait whose request ends in a chunk with another clock.
        let (recording, scratch) = (on_one_clock(Recording::from_bytes(service(version))), Scratch::new());
        on(&recording, &format!("convert --to parquet -o {}", scratch.path("lake").display())).ok_with_shortfalls();
        let every = "select count(*), sum(bytes) from requests group by epoch_ns(startTime) // 50000000 order by min(startTime)";
        let questions = Vec::from_iter(QUESTIONS.iter().map(|&(_, sql)| sql).chain([every]));
        let expression = format!("[duckdb.execute({VIEWS:?})] and [sql(it) for it in {questions:?}]");
        let answers = python(&scratch.path(""), &expression);

        for (at, (query, _)) in QUESTIONS.iter().enumerate() {
            let ours = rows(&recording, query);
            assert!(ours.len() > 1 && Value::from(ours.clone()) == answers[at], "{query}\n{ours:?}\n{}", answers[at]);
        }
        let series = rows(&recording, "Request --every 50ms --show count,sum(bytes)");
        let filled = Vec::from_iter(series.iter().filter(|row| row[1] != 0).map(|row| row[1..].to_vec()));
        assert!(filled.len() < series.len(), "the program pauses for several intervals");
        assert_eq!(Value::from(filled), answers[QUESTIONS.len()]);
    }
}
