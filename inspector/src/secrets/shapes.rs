//! Secrets that are known by what they look like, or by the command or statement that they stand in.

use std::sync::LazyLock;

use super::any_of::AnyOf;
use super::{Hit, pairs};

const CLIENT_FLAG: &str = "a client's password flag";

/// What each is called in a report, and a pattern whose one group is the secret.
const SHAPES: [(&str, &str); 14] = [
    ("a password in an address", r"://[^\s/:@]*:([^\s/]+)@"),
    // Without a scheme, as proxies are given. The host's port tells it from `mailto:` and from Maven's coordinates.
    (
        "a password in an address",
        r#"(?:^|[\s="',])[^\s/:@="',]+:([^\s/]+)@[A-Za-z0-9][A-Za-z0-9.-]*:[0-9]+(?:$|[\s/"',;?])"#,
    ),
    ("a password in an address", r"(?:^|[\s=])[^\s/:@=]+:([^\s/]+)@(?:tcp|unix)\("),
    ("a token in an address", r"(?:/bot|^|[\s=])([0-9]{6,12}:AA[A-Za-z0-9_-]{30,})"),
    ("a token in an address", r"://([A-Za-z0-9_-]{20,})@"),
    ("a password in an address", r"jdbc:oracle:[a-z]+:[^\s/@]+/([^\s]+)@"),
    ("a webhook's address", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9/_-]+)"),
    ("an HTTP credential", r"(?-u:\b)(?:Bearer|bearer|Basic) +([A-Za-z0-9._~+/-]{16,}=*)"),
    ("an HTTP credential", r"(?i-u:authorization|cookie|x-api-key|x-auth-token): *([^\r\n\x22']+)"),
    ("a password after --user", r"(?:^|\s)(?:-u|--user|--proxy-user)[ =][^\s:]+:(/?[^\s/]\S*)"),
    (CLIENT_FLAG, r"(?:^|[\s/\\])(?:sqlplus|sqlldr|expdp|impdp|rman)(?: +-\S+| +target)* +[A-Za-z][^\s/]*/([^\s@]+)"),
    ("a password in .netrc", r"(?:^|\s)login +\S+\s+password +([^\s]+)"),
    (
        "a private key",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|$))",
    ),
    (
        "a token of a known shape",
        concat!(
            r"(?-u:\b)((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{35}|gh[pousr]_[A-Za-z0-9]{30,}",
            r"|(?:github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk_test_|whsec_|sk-proj-|sk-ant-|npm_|pypi-|hvs\.|ya29\.)",
            r"[A-Za-z0-9_-]{20,}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
        ),
    ),
];

/// What comes before a password in SQL.
const STATEMENTS: [&str; 3] = [
    r"IDENTIFIED\s+(?:(?:WITH|VIA)\s+\S+\s+)?(?:BY|AS|USING)\s+(?:PASSWORD\s*\(?\s*|VALUES\s+)?",
    r"IDENTIFIED\s+BY\s+\S+\s+REPLACE\s+",
    r"SET\s+PASSWORD\s+FOR\s+\S+\s*=\s*(?:PASSWORD\s*\(\s*)?",
];

/// Programs whose flag for a password has no telling name, and what comes before the password among their arguments.
const CLIENTS: [(&str, &str); 13] = [
    (r"mysql[a-z]*|mariadb[a-z-]*|7z[a-z]?|rar|unrar", "-p"),
    (r"sshpass|mongo[a-z]*|cqlsh|beeline|cypher-shell|rabbitmqadmin|mqtt", r"-p\s*"),
    (r"(?:docker|podman|nerdctl|buildah|skopeo|oras|helm\s+registry|az|oc|cf)\s+login", r"-p[ =]?"),
    (r"(?:redis|valkey|keydb)-(?:cli|benchmark)", r"-a\s+"),
    (r"sqlcmd|osql|isql|bcp|tsql|zip|unzip|ipmitool|mosquitto_[a-z]+|ssh-keygen", r"-P\s*"),
    (r"ssh-keygen", r"-N\s*"),
    (r"ldap[a-z]+|vsql", r"-w\s*"),
    (r"openssl", r"-[kK]\s+"),
    (r"snmp[a-z]+", r"-[cAX]\s*"),
    (r"curl", r"(?:-[a-zA-Z]*[uU]\s*[^\s:]+:|-b\s+)"),
    (r"smbclient|rpcclient|lftp", r"(?:-[Uu]\s*|--user=)[^\s%,]+[%,]"),
    (r"htpasswd", r"-[a-zA-Z]*b[a-zA-Z]*\s+(?:\S+\s+)?\S+\s+"),
    (r"rabbitmqctl", r"(?:add_user|change_password)\s+\S+\s+"),
];

/// One argument, or one literal of SQL. Its quotes are taken off afterwards.
const ARGUMENT: &str = r#"([NE]?'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|[^\s-]\S*)"#;

static ALL: LazyLock<AnyOf<&str>> = LazyLock::new(|| {
    let shapes = SHAPES.map(|(label, pattern)| (label, pattern.to_owned()));
    let statements = STATEMENTS.map(|lead| ("a password in SQL", format!(r"(?-u:\b)(?i:{lead}){ARGUMENT}")));
    let clients = CLIENTS.map(|(program, flag)| {
        let arguments = r#"(?:\.exe)?["',]*(?: +[^\s|;&]+)*? +"#;
        (CLIENT_FLAG, format!(r#"(?:^|[\s/\\"'\[(=])(?:{program}){arguments}{flag}{ARGUMENT}"#))
    });
    AnyOf::new(shapes.into_iter().chain(statements).chain(clients))
});

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    for (label, secret) in ALL.captures(text).filter_map(|(label, groups)| Some((label, groups.get(1)?))) {
        let inside = pairs::quoted(secret.as_str()).filter(|inside| inside.end + 1 >= secret.len());
        let range = inside.map_or(secret.range(), |inside| secret.start() + inside.start..secret.start() + inside.end);
        hits.push(Hit::secret(range, label));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_found_whole() {
        let cases: [(&str, &[&str]); 20] = [
            ("amqp://guest:p@ss@host/vhost and http://host:80/a@b", &["p@ss"]),
            ("jdbc:oracle:thin:scott/tiger@host:1521", &["tiger"]),
            ("wget -u me:one -H 'Authorization: Token two' x", &["Token two", "one"]),
            ("id AKIAABCDEFGHIJKLMNOP é", &["AKIAABCDEFGHIJKLMNOP"]),
            ("create user a identified with sha2 by 'it''s so' account lock", &["it's so"]),
            ("ALTER USER a IDENTIFIED BY tiger REPLACE \"old one\"", &["tiger", "old one"]),
            ("/usr/bin/mysqldump -h db -P3306 -pone shop", &["one"]),
            ("sshpass -p 'one two' ssh -p 22 host", &["one two"]),
            ("redis-cli -h cache -a one ping", &["one"]),
            ("docker login -u me -p one registry", &["one"]),
            ("sqlcmd.exe -S db -U sa -P one", &["one"]),
            ("mysql -p shop; ssh -p 22 host; docker run -p 80:80 mysql; mkdir -p a", &[]),
            ("java -cp /opt/mysql/a.jar -p mods Main", &[]),
            ("sqlplus -s scott/tiger@db", &["tiger"]),
            ("redis-cli -u redis://a:one@cache", &["one"]),
            ("Basic information", &[]),
            ("curl -x bob:o@ne@proxy.example:3128 host", &["o@ne"]),
            ("shop:one@tcp(db:3306)/orders", &["one"]),
            ("mailto:bob@example.com git@host:team/a.git nginx:1.25@sha256:12ab", &[]),
            ("/bot12345678:AAabcdefghijabcdefghijabcdefghijk/get", &["12345678:AAabcdefghijabcdefghijabcdefghijk"]),
        ];
        for (text, secrets) in cases {
            let mut hits = Vec::new();
            find(text, &mut hits);
            assert_eq!(
                Vec::from_iter(hits.into_iter().map(|hit| text[hit.range].replace("''", "'"))),
                secrets,
                "{text}"
            );
        }
    }
}
