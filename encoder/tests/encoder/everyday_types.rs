//! Enums, newtypes and the other types that programs have at hand.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use jfrkit_decoder::Recording;
use jfrkit_encoder::{Context, Event, ValueType, Writer};

#[derive(Clone, Copy, Debug, PartialEq, ValueType)]
enum Status {
    Paid,
    #[jfr(name = "sent back")]
    Returned,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueType)]
struct OrderId(u64);

#[derive(Clone, Debug, PartialEq, ValueType)]
struct Wait(Duration);

#[derive(Clone, Debug, PartialEq, Event)]
#[jfr(name = "shop.Order")]
struct Order {
    id: OrderId,
    related: Vec<OrderId>,
    status: Status,
    #[jfr(pooled)]
    history: Vec<Status>,
    earlier: Option<Status>,
    waited: Option<Wait>,
    trace: u128,
    client: IpAddr,
    peer: Option<SocketAddr>,
    invoice: PathBuf,
    digest: Vec<u8>,
    counts: [u32; 2],
    #[jfr(skip)]
    cache: Option<std::cell::Cell<u8>>,
}

fn order() -> Order {
    Order {
        id: OrderId(u64::MAX),
        related: vec![OrderId(7), OrderId(u64::MAX)],
        status: Status::Returned,
        history: vec![Status::Paid, Status::Returned],
        earlier: None,
        waited: None,
        trace: u128::MAX,
        client: [192, 0, 2, 1].into(),
        peer: "[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff%4294967295]:65535".parse().ok(),
        invoice: "invoices/é.pdf".into(),
        digest: vec![0, 128, 255],
        counts: [0, u32::MAX],
        cache: None,
    }
}

fn written(event: &impl Event) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new());
    writer.write(event, Context::at(UNIX_EPOCH + Duration::from_secs(1))).unwrap();
    writer.finish().unwrap()
}

#[test]
fn they_read_back_as_they_were_written() {
    let other =
        Order { earlier: Some(Status::Paid), waited: Some(Wait(Duration::from_secs(2))), peer: None, ..order() };
    for order in [order(), other] {
        let with_a_cache = Order { cache: Some(1.into()), ..order.clone() };
        let read = Recording::from_bytes(written(&with_a_cache)).typed().collect::<Result<Vec<Order>, _>>();
        assert_eq!(read.unwrap(), [order]);
    }
}

#[test]
fn a_metadata_file_has_enums_and_unsigned_arrays_too() {
    mod shop {
        jfrkit_encoder::include_events!("shop");
    }
    use shop::{Shipment, State};
    let earlier = vec![State::default(), State::SentBack];
    let shipment = Shipment { state: State::OnItsWay, earlier, next: None, label: vec![0, 255] };
    let bytes = written(&shipment);
    assert!(["on its way", "packed", "SENT_BACK"].iter().all(|name| String::from_utf8_lossy(&bytes).contains(name)));
    assert_eq!(Recording::from_bytes(bytes).typed().collect::<Result<Vec<Shipment>, _>>().unwrap(), [shipment]);
}

#[test]
fn an_unknown_variant_is_an_error_that_names_it() {
    #[derive(Debug, Event)]
    #[jfr(name = "shop.Order")]
    struct Narrow {
        client: Status,
    }
    let error = Recording::from_bytes(written(&order())).typed::<Narrow>().next().unwrap().unwrap_err().to_string();
    assert!(error.contains("\"192.0.2.1\" is no") && error.contains("Status"), "{error}");
}

#[test]
fn a_displayed_value_is_formatted_once_and_cut() {
    struct Growing(AtomicUsize);
    impl std::fmt::Display for Growing {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(&"x".repeat(self.0.fetch_add(5000, Ordering::Relaxed)))
        }
    }
    #[derive(Event)]
    #[jfr(name = "shop.Failure")]
    struct Failure<'a> {
        #[jfr(display)]
        cause: &'a Growing,
    }
    #[derive(Event)]
    #[jfr(name = "shop.Failure")]
    struct AsText {
        cause: String,
    }
    let cause = Growing(2.into());
    let read =
        || Recording::from_bytes(written(&Failure { cause: &cause })).typed::<AsText>().next().unwrap().unwrap().cause;
    assert_eq!([read(), read()], ["xx".to_owned(), "x".repeat(1021) + "…"]);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_jdk_shows_their_values() {
    let file = tempfile::Builder::new().suffix(".jfr").tempfile().unwrap();
    std::fs::write(&file, written(&order())).unwrap();
    let output = jfrkit_fixtures::jdk(25).command("jfr").args(["print", "--json"]).arg(file.path()).output().unwrap();
    let text = String::from_iter(String::from_utf8_lossy(&output.stdout).split_whitespace());
    for value in
        [r#""digest":[0,128,255]"#, r#""counts":[0,4294967295]"#, r#""status":"sentback""#, r#""client":"192.0.2.1""#]
    {
        assert!(output.status.success() && text.contains(value), "{value} in {text}");
    }
}
