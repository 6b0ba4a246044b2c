//! What the name of a variable, property, option or field says about its value. The recorder and the inspector both
//! redact by it.

/// What a secret is replaced with.
pub const REDACTED: &str = "<redacted>";

/// A name with one of these in it, punctuation aside, is that of a password, which may be any text.
const PASSWORD_PARTS: &str = "password passwd passwort passphrase passcode storepass keypass pwd pswd secret apikey";
const PASSWORD_WORDS: &str = "pass pw psw";
/// As those, for what programs make up. These also have other meanings.
const TOKEN_PARTS: &str = "token credential accesskey privatekey authorization jaasconfig connectionstring webhook \
                           sessionid sessid authcode authstring authheader pincode mnemonic accountkey signingkey \
                           encryptionkey masterkey licensekey licencekey sharedkey subscriptionkey codeverifier \
                           communitystring rocommunity rwcommunity";
const TOKEN_WORDS: &str = "pat auth creds cred cookie cookies dsn jwt salt pepper sig pin otp totp psk hmac bearer";
/// These count at the end of a longer word too, as in `SMTPAUTH`.
const PASSWORD_ENDINGS: &str = "pass pw";
const TOKEN_ENDINGS: &str = "auth creds dsn jwt cookie salt psk";
/// Harmless words, each with the product in whose settings it names a credential.
const PRODUCT_WORDS: [(&str, &str); 2] = [("login", "sonar"), ("community", "snmp")];
/// Desktops, terminals and shells number their sessions, and the number opens nothing.
const DESKTOPS: &str = "term iterm qterm terminal xdg gnome kde desktop shell tmux warp posh vscode starship mcfly \
                        hyprland securitysessionid";
const DESKTOP_IDS: [&str; 3] = ["sessionid", "sessionkey", "instancesignature"];
/// Words that hold one of the above by chance.
const INNOCENT_PARTS: &str = "tokeniz tokenis secretar passwordless askpass bypass compass surpass overpass underpass trespass \
                              highpass lowpass multipass onepass firstpass renderpass basalt monkey donkey turkey \
                              hockey jockey whiskey hotkey turnkey";
/// A key or signature of these kinds is no secret.
const PLAIN_KEYS: &str = "public pub primary foreign partition sort shard routing cache row map hash group lookup \
                          idempotency message record object entry index config property resource bundle method type";

/// After the telling word, these say that the value is about a secret, and which values bear that out.
const PLACES: &str = "dir directory folder path paths file files filename location home sock socket store cache mount";
const ADDRESSES: &str = "url urls uri endpoint";
const MEASURES: &str = "length len size count limit max min ttl timeout age expiry expiration expires lifetime validity \
                        interval duration window seconds secs ms millis minutes hours days retries attempts rounds \
                        iterations strength port version enabled disabled required budget usage";
const KINDS: &str = "type types kind mode method methods scheme schemes mechanism mechanisms algorithm algorithms alg \
                     provider providers class factory handler encoder format encoding policy strategy level scope scopes";
/// As those, except after a password, where they say whose it is.
const OWNERS: &str = "name user username host hostname server service domain realm region audience issuer \
                      authority prefix";
/// In front of the telling word, these make a number a measure.
const COUNTS: &str = "max min num total use enable disable skip require allow has is";

/// The values of switches, and what stands for a secret that is not there.
const SWITCHES: &str = "true false yes no on off null nil none enabled disabled undefined";
/// A run of letters and digits this long was not chosen by a person.
const RANDOM_LEN: usize = 16;

/// A name tells of a secret only if its [`words`], run together, have one of these in them.
pub fn hints() -> impl Iterator<Item = &'static str> {
    let lists = [PASSWORD_PARTS, PASSWORD_WORDS, TOKEN_PARTS, TOKEN_WORDS, "key signature header proxy"];
    lists.into_iter().flat_map(|list| list.split(' ')).chain(PRODUCT_WORDS.map(|(word, _)| word))
}

/// Whether `value` only marks where a secret was: ours, the JDK's `[REDACTED]`, or a row of asterisks.
pub fn is_redacted(value: &str) -> bool {
    let inside = value.trim_matches(['<', '>', '[', ']']);
    inside.eq_ignore_ascii_case("redacted") || (!inside.is_empty() && inside.bytes().all(|byte| byte == b'*'))
}

/// Whether `word` is in a list that has spaces between its words.
pub fn is_among(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

/// What makes a value harmless in spite of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Excuse {
    None,
    Path,
    Address,
    Number,
    Readable,
    /// A list of headers that gives only their names.
    NoValues,
    /// A proxy's address that is not `user:password@host`. After a scheme, a password is found by its place.
    NoLogin,
}

/// A name that tells of a secret.
#[derive(Clone, Copy, Debug)]
pub struct Telling {
    /// Whether the user gave the name. Then no value is harmless.
    pub is_own: bool,
    /// Whether it is the name of a password, which may be any text, and not of a token.
    pub is_password: bool,
    /// Whether the telling word is the name's last, unlike in `TokenStore.java`.
    pub is_last_word: bool,
    excuse: Excuse,
}

impl Telling {
    /// Whether `value` is the secret, and not just something about it.
    pub fn hides(self, value: &str) -> bool {
        let value = value.trim();
        if value.is_empty() || is_redacted(value) {
            return false;
        }
        let is_excused = match self.excuse {
            Excuse::None => false,
            Excuse::Path => is_path(value) || (is_file_name(value) && !looks_random(value)),
            Excuse::Address => (value.contains("://") || value.starts_with('/')) && !looks_random(value),
            Excuse::Number => is_measure(value),
            Excuse::Readable => !looks_random(value),
            Excuse::NoValues => !value.contains(['=', ':']),
            Excuse::NoLogin => value.contains("://") || !value.rsplit_once('@').is_some_and(|it| it.0.contains(':')),
        };
        self.is_own || !(is_excused || is_among(value, SWITCHES) || value == "?")
    }

    /// Whether the value is a list of headers, some of which may be credentials.
    pub fn is_header_list(self) -> bool {
        self.excuse == Excuse::NoValues
    }

    /// A name that the user has declared secret.
    pub const OWN: Self = Self { is_own: true, is_password: true, is_last_word: true, excuse: Excuse::None };

    /// `None` if the name tells of no secret.
    pub fn of(name: &str) -> Option<Self> {
        let mut words = words(name);
        for word in words.iter_mut().filter(|word| INNOCENT_PARTS.split(' ').any(|part| word.contains(part))) {
            *word = INNOCENT_PARTS.split(' ').fold(word.clone(), |word, part| word.replace(part, "_"));
        }
        let (joined, last) = (words.concat(), words.last()?);
        if DESKTOP_IDS.iter().any(|id| joined.ends_with(id)) && words.iter().any(|word| is_among(word, DESKTOPS)) {
            return None;
        }
        let password_end = end_of_last(&words, PASSWORD_PARTS, PASSWORD_WORDS, PASSWORD_ENDINGS);
        let token_end = end_of_last(&words, TOKEN_PARTS, TOKEN_WORDS, TOKEN_ENDINGS);
        let is_product_word =
            PRODUCT_WORDS.iter().any(|(word, product)| last.ends_with(word) && joined.contains(product));
        let name_end = (is_product_word || ends_in_a_key(&words)).then_some(joined.len());
        let Some(end) = password_end.max(token_end).max(name_end) else {
            let excuse = match last {
                _ if last.ends_with("headers") || last.ends_with("header") => Excuse::NoValues,
                _ if last.ends_with("proxy") => Excuse::NoLogin,
                _ => return None,
            };
            return Some(Self { is_own: false, is_password: false, is_last_word: excuse == Excuse::NoValues, excuse });
        };
        // What follows the telling word: the last word, or the rest of a name that is run together.
        let after = &joined[end.max(joined.len() - last.len())..];
        let excuse = match after {
            // The working directory, in every shell's environment.
            _ if name == "PWD" || name == "OLDPWD" => Excuse::Path,
            _ if joined.contains("webhook") && is_among(after, ADDRESSES) => Excuse::None,
            _ if is_among(after, PLACES) => Excuse::Path,
            _ if is_among(after, ADDRESSES) => Excuse::Address,
            _ if is_among(after, MEASURES) || joined.contains("tokens") => Excuse::Number,
            _ if is_among(after, KINDS) => Excuse::Readable,
            _ if is_among(after, OWNERS) && (password_end.is_none() || after == "name") => Excuse::Readable,
            _ if words.iter().any(|word| is_among(word, COUNTS)) && password_end.is_none() => Excuse::Number,
            _ => Excuse::None,
        };
        let is_last_word = matches!(&joined[end..], "" | "s");
        Some(Self { is_own: false, is_password: password_end.is_some(), is_last_word, excuse })
    }
}

/// Where the last telling part, word or ending ends, in the words run together.
fn end_of_last(words: &[String], parts: &str, whole_words: &str, endings: &str) -> Option<usize> {
    let joined = words.concat();
    let mut last = parts.split(' ').filter_map(|part| Some(joined.rfind(part)? + part.len())).max();
    let mut end = 0;
    for word in words {
        end += word.len();
        if is_among(word, whole_words) || endings.split(' ').any(|ending| word.ends_with(ending)) {
            last = last.max(Some(end));
        }
    }
    last
}

/// `SIGNING_KEY` and `LICENSEKEY` do. A bare `key` is half of a pair.
fn ends_in_a_key(words: &[String]) -> bool {
    let Some((last, earlier)) = words.split_last() else { return false };
    let kind = ["key", "keys", "signature"].iter().find_map(|ending| last.strip_suffix(ending));
    let kind = kind.and_then(|kind| if kind.is_empty() { earlier.last().map(String::as_str) } else { Some(kind) });
    kind.is_some_and(|kind| !is_among(kind, PLAIN_KEYS))
}

/// The words of `DB_PASS`, `db.pass`, `dbPass` or `DBPass`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous, mut chars) = (Vec::<String>::new(), ' ', name.chars().peekable());
    while let Some(c) = chars.next() {
        let is_capital =
            c.is_uppercase() && (previous.is_lowercase() || chars.peek().is_some_and(|next| next.is_lowercase()));
        match words.last_mut() {
            _ if !c.is_alphabetic() => {}
            Some(word) if previous.is_alphabetic() && !is_capital => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

/// Whether a program made `text` up, or a part of it.
pub fn looks_random(text: &str) -> bool {
    let is_mixed = |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= RANDOM_LEN && is_mixed(run))
}

/// Whether `text` starts as a path does.
pub fn is_path(text: &str) -> bool {
    let after_drive = text.strip_prefix(|c: char| c.is_ascii_alphabetic()).and_then(|rest| rest.strip_prefix(':'));
    let starts = ["/", "\\", "./", "../", "~/", "file:", "classpath:"];
    starts.iter().any(|start| after_drive.unwrap_or(text).starts_with(start))
}

/// As `conf/token` and `token.txt`.
fn is_file_name(text: &str) -> bool {
    text.contains(['/', '\\', '.']) && text.chars().all(|c| c.is_alphanumeric() || "/\\._-".contains(c))
}

/// As `4096`, `-1`, `15 min` and `PT5M`.
fn is_measure(text: &str) -> bool {
    const LONGEST_UNIT: usize = "seconds".len();
    let number = text.trim_start_matches(['-', 'P', 'T', 'v']);
    let unit = number.trim_start_matches(|c: char| c.is_ascii_digit() || "._ ".contains(c));
    unit.len() < number.len() && unit.len() <= LONGEST_UNIT && unit.chars().all(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hides(pair: &str) -> bool {
        let (name, value) = pair.split_once('=').unwrap_or((pair, "Xy7"));
        let telling = Telling::of(name);
        assert!(telling.is_none() || hints().any(|hint| words(name).concat().contains(hint)), "{name}");
        telling.is_some_and(|telling| telling.hides(value))
    }

    #[test]
    fn secrets_are_known_by_the_words_of_their_names() {
        let pairs = "DB_PASS PGPASSWORD MYSQL_PWD stripe.apiKey ssl.keyStorePassword SIGNING_KEY DBPWD SMTPAUTH \
                     keystorepwd basicauth rootpw DBPASS LICENSEKEY DBPass APIKey JSESSIONID PWD PIN=1234 TOKENS \
                     PASSWORD_ADMIN_USER PASSWORD_FILE TOKEN_TYPE=a1b2c3d4e5f6a7b8c9 DB_PASSWORD=123456 AUTH_HEADER \
                     OTLP_HEADERS=team=a SLACK_WEBHOOK_URL=https://hooks/a PASSWORD2 SECRET_KEY_BASE bypassToken \
                     fs.azure.account.key.shop.dfs.core.windows.net MASTER_KEY_PROD sonar.login SONAR_LOGIN \
                     snmp.community SNMP_V2_COMMUNITY rocommunity APP_SESSION_ID https_proxy=bob:one@proxy";
        pairs.split(' ').for_each(|pair| assert!(hides(pair), "{pair}"));
    }

    #[test]
    fn what_is_only_about_a_secret_stays() {
        let pairs = "PWD=/srv OLDPWD=C:\\srv PATH key AUTHOR XAUTHORITY ssl.keyStore bypass java.class.path KEYMAP \
                     MONKEY TOKEN_DIR=/var/run TOKENDIR=/var/run PASSWORD_FILE=pw.txt MAX_TOKENS=4096 promptTokens=12 \
                     AUTH_ENABLED=1 smtp.auth=true AUTH_MODE=oauth2 TOKEN_TTL=15m AUTH_URL=https://id/login cacheKey \
                     TOKENIZER PASSWORD_MIN_LENGTH=12 ALLOWED_HEADERS=Accept,Origin SSH_AUTH_SOCK=/tmp/a USE_AUTH=1 \
                     TERM_SESSION_ID ITERM_SESSION_ID XDG_SESSION_ID GNOME_DESKTOP_SESSION_ID SECURITYSESSIONID \
                     DB_PASSWORD=[REDACTED] DB_PASSWORD=<redacted> DB_PASSWORD=****** db.login bgp.community \
                     SIGNING_KEY_FILE=/etc/a.pem https_proxy=proxy:3128 no_proxy=localhost";
        pairs.split(' ').for_each(|pair| assert!(!hides(pair), "{pair}"));
    }
}
