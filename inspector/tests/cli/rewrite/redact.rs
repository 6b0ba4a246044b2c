//! `scrub --redact` and `--anonymise`. Each secret here starts with `Zq`, and each value that must stay with `Keep`.

use std::path::{Path, PathBuf};

use jfrkit_fixtures::{ChunkBuilder, Jdk, Payload, jdk, program};
use serde_json::json;

use super::{events_in, holds, printed};
use crate::support::{Scratch, jfrkit, run};

const VARIABLES: [(&str, &str); 14] = [
    ("DBPWD", "Zq01"),
    ("SMTPAUTH", "Zq02"),
    ("MAIL_PASSWORD", "Zq03 p@ss/w0rd&more"),
    ("OTLP_HEADERS", "x-team=Zq04abcdef,accept=json"),
    ("LICENSEKEY", "Zq05"),
    ("JDBC", "jdbc:sqlserver://db;password={Zq06;Zq07};app=Keep01"),
    ("TOKEN_DIR", "/var/run"),
    ("MAX_TOKENS", "31337"),
    ("AUTH_ENABLED", "true"),
    ("AUTHOR", "Keep02"),
    ("PWD", "/srv/Keep03"),
    ("HOSTNAME", "till-7"),
    ("USER", "ottoline"),
    ("HOME", "/var/lib/ottoline"),
];
const MESSAGES: &str = "\
password: Zq10 Zq11
{password => 'Zq12', item => 'Keep10'}
<password>Zq13</password><item>Keep11</item>
GET /Keep12;jsessionid=Zq14?page=Keep13
CREATE USER Keep14 IDENTIFIED BY 'Zq15 Zq16'
ALTER ROLE Keep15 WITH PASSWORD 'Zq17'
mysql -uroot -pZq18 Keep16
sshpass -p Zq19 ssh Keep17
redirect=https%3A%2F%2Fshop%2F%3Ftoken%3DZq20%26a%3DKeep18
cannot read /var/run/Keep19.txt
ottoline on TILL-7 cannot read /var/lib/ottoline/Keep20 or /home/barnaby/Keep21
no route from 192.0.2.17 to db.shop.internal/192.0.2.18:5432 or [fd00::17]:80 for barnaby@shop.example
again 192.0.2.17, but 127.0.0.1 and java.io and Keep22-1.2.3.4.jar are fine";

fn record(jdk: &Jdk, scratch: &Scratch) -> PathBuf {
    let (mut java, input) = (jdk.command("java"), scratch.path("in.jfr"));
    java.env_clear().envs(VARIABLES).args(["-Dkeystorepwd=Zq30", "-Dbasicauth=Zq31", "-Dauth.mode=Keep30"]);
    java.arg(program("Planted.java")).arg(&input).arg(scratch.file("lines.txt", MESSAGES));
    assert!(java.args(["--rootpwd=Zq32", "--password", "Zq33 Zq34", "--item", "Keep31"]).status().unwrap().success());
    input
}

fn values_of(file: &Path, ty: &str) -> serde_json::Value {
    events_in(&jfrkit!("print", "--json", "--events", ty, file).ok()).remove(0)["values"].take()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn what_is_planted_in_a_real_jvm_goes_and_the_rest_stays() {
    for jdk in [11, 25].map(jdk) {
        let scratch = Scratch::new();
        let (input, out) = (record(&jdk, &scratch), scratch.path("out.jfr"));
        let said = jfrkit!("scrub", "--redact-names", "account", input, out).ok();
        let (before, after) = (jdk.jfr(&["print"], &input), jdk.jfr(&["print"], &out));
        let bytes = std::fs::read(&out).unwrap();
        let leaks = Vec::from_iter(after.lines().filter(|line| line.contains("Zq") || line.contains("w0rd")));
        assert!(leaks.is_empty() && !(0..100).any(|number| holds(&bytes, &format!("Zq{number:02}"))), "{leaks:#?}");
        assert!(before.contains("bWU6WnEwMyBw") && !after.contains("WnEwMyBw"));
        for kept in ["Keep", "/var/run", "\"31337\"", "ottoline", "192.0.2.17"] {
            assert_eq!(after.matches(kept).count(), before.matches(kept).count(), "{kept}");
        }
        let login = values_of(&out, "Login");
        let fields = ["password", "pin", "account", "maxTokens"].map(|field| login[field].clone());
        assert_eq!(fields, [json!("<redacted>"), json!(0), json!(0), json!(4096)]);

        for line in ["  DBPWD: 1\n", "  X-Auth-Token: 1\n", "  a copy of MAIL_PASSWORD: ", "  a password in SQL: "] {
            assert!(said.contains(line), "{line}: {said}");
        }
        assert!(!said.contains("Zq") && !said.contains("AUTH_ENABLED"), "{said}");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn equal_identities_get_equal_aliases() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let (input, out) = (record(&jdk, &scratch), scratch.path("out.jfr"));
    let said = jfrkit!("scrub", "--anonymise", input, out).ok();
    let text = jdk.jfr(&["print"], &out);
    for gone in ["ottoline", "barnaby", "till-7", "shop.internal", "shop.example", "192.0.2.", "fd00::", "zq0"] {
        assert!(!(text.to_lowercase() + &said).contains(gone) && !holds(&std::fs::read(&out).unwrap(), gone), "{gone}");
    }
    let after = |lead: &str| text.split(lead).nth(1).unwrap().split(['"', ' ', ',', '/']).next().unwrap().to_owned();
    let (user, host) = (after("key = \"USER\"\n  value = \""), after("key = \"HOSTNAME\"\n  value = \""));
    assert_eq!(values_of(&out, "Login")["user"], user);
    assert!(text.contains(&format!("{user} on {host} cannot read /home/{user}/Keep20 or /home/user")));
    assert_ne!(after("Keep20 or /home/"), user);
    let address = after("no route from ");
    assert!(address.parse::<std::net::Ipv4Addr>().is_ok() && text.matches(&format!(" {address}")).count() >= 2);
    assert!(text.contains(&format!("again {address}, but 127.0.0.1 and java.io and Keep22-1.2.3.4.jar are fine")));
    assert!(said.contains("  an IP address: ") && said.contains("  a home folder: "), "{said}");
}

#[test]
fn a_field_with_a_telling_name_goes_however_it_is_stored() {
    let fields =
        ["token: String*", "secrets: String[]", "password: char[]", "pwd: Label", "auth: Login", "card: Login*"];
    let text = |text| Payload::new().text(text);
    let chunk = ChunkBuilder::new()
        .simple_type("Label", "text: String")
        .value_type("Login", &["item: String", "passphrase: String", "weight: float"])
        .event_type("t.E", &fields)
        .constants("String", [(1, text("Zq1"))])
        .constants("Login", [(1, text("Keep1").text("Zq2-copied").bytes(&[0; 4]))]);
    let values = Payload::new().int(1).int(1).text("Zq3").bytes(b"\x03Zq4").text("Zq5");
    let chunk = chunk.event("t.E", 1, values.text("Zq6").text("Zq7").bytes(&[1; 4]).int(1));
    let chunk = chunk.event_type("t.Note", &["text: String"]).event("t.Note", 2, text("a Zq2-copied b")).build();
    let scratch = Scratch::new();
    let out = scratch.path("out.jfr");
    run(&["scrub", "--redact", "-", out.to_str().unwrap()], &chunk).ok();
    assert!(!holds(&std::fs::read(&out).unwrap(), "Zq"));
    let mut values = values_of(&out, "t.E");
    values.as_object_mut().unwrap().remove("startTime");
    let login = |item| json!({"item": item, "passphrase": "<redacted>", "weight": 0.0});
    let expected = json!({"token": null, "secrets": [], "password": [], "pwd": "<redacted>", "auth": login("<redacted>"), "card": login("Keep1")});
    assert_eq!(values, expected);
}

#[test]
fn a_class_keeps_its_package_only_if_its_name_still_starts_with_that() {
    let symbols = ["com/example/shop", "com/example/shop/Till", "org/kept", "org/kept/Secret", "[Lorg/kept/Other;"];
    let class = |name, package| Payload::new().int(name).int(package);
    let chunk = ChunkBuilder::new()
        .simple_type("jdk.types.Symbol", "string: String")
        .value_type("jdk.types.Package", &["name: jdk.types.Symbol*"])
        .value_type("java.lang.Class", &["name: jdk.types.Symbol*", "package: jdk.types.Package*"])
        .event_type("t.E", &["classes: java.lang.Class*[]"])
        .constants("jdk.types.Symbol", (1..).zip(symbols.map(|name| Payload::new().text(name))))
        .constants("jdk.types.Package", [(1, Payload::new().int(1)), (2, Payload::new().int(3))]);
    let classes = chunk.clone().constants("java.lang.Class", [(1, class(2, 1)), (2, class(4, 2)), (3, class(5, 2))]);
    let scratch = Scratch::new();
    let input = scratch.file("in.jfr", classes.event("t.E", 1, Payload::new().bytes(&[3, 1, 2, 3])).build());
    let out = scratch.path("out.jfr");
    jfrkit!("scrub", "--redact-pattern", r"com\.example\..*|Secret|Other", input, out).ok();
    let kept = json!({"name": "org/kept"});
    let expected = json!([
        {"name": "<redacted>", "package": null},
        {"name": "org/kept/<redacted>", "package": kept},
        {"name": "[Lorg/kept/<redacted>;", "package": kept},
    ]);
    assert_eq!(events_in(&printed(&out))[0]["values"]["classes"], expected);
    jfrkit!("validate", out).ok();
    let as_its_package = chunk.constants("java.lang.Class", [(1, class(1, 1))]).build();
    assert!(run(&["validate", "-"], &as_its_package).fails(1, "").stdout.contains("no longer than its package's"));
}
