//! The library calls through which the application's method spends its time.

use super::blame::Contrast;
use super::case::Case;
use super::finding::Finding;
use super::sighting::Sighting;
use super::words::percent;
use crate::ids::ById;
use crate::jvm::stacks::{FrameId, StackId, Stacks};
use crate::model::code::Code;
use crate::model::ranked;
use crate::output::document::Phrase;

/// A mechanism is named if it has this share of a finding's weight.
pub(super) const TELLING_SHARE: f64 = 0.25;

/// A well-known way to waste time.
pub(super) struct Mechanism {
    /// How its frames end.
    frames: &'static [&'static str],
    /// As in "… went to".
    purpose: &'static str,
    advice: &'static str,
}

/// Of several in one stack, the earliest here is named.
const MECHANISMS: &[Mechanism] = &[
    Mechanism {
        frames: &[".getCallerData", ".calcLocation", ".getLocationInformation", "LogRecord.inferCaller"],
        purpose: "finding the caller of each log line",
        advice: "Take the class, method and line out of the log pattern, or log less.",
    },
    Mechanism {
        frames: &[".callAppenders", "java.util.logging.Logger.log"],
        purpose: "writing log lines",
        advice: "Log less, or through an asynchronous appender.",
    },
    Mechanism {
        frames: &["Thread.getStackTrace", "Throwable.getStackTrace", "StackWalker.walk"],
        purpose: "walking the stack",
        advice: "Do not take a stack trace on each call.",
    },
    Mechanism {
        frames: &[
            ".Pattern.compile",
            "SimpleDateFormat.<init>",
            "DecimalFormat.<init>",
            "DateTimeFormatter.ofPattern",
            "ObjectMapper.<init>",
            "SerializerFactory.createSerializer",
            "DeserializerCache._createDeserializer",
            "Gson.<init>",
            "JAXBContext.newInstance",
            "BuilderFactory.newInstance",
            "ParserFactory.newInstance",
            "TransformerFactory.newInstance",
            ".newDocumentBuilder",
            ".newSAXParser",
            ".newSchema",
            "SSLContext.init",
            "GroovyShell.parse",
            "DriverManager.getConnection",
        ],
        purpose: "building a parser, a format or a context anew",
        advice: "Build it once, and use it for every call.",
    },
    Mechanism {
        frames: &[
            "lang.Class.getMethod",
            "lang.Class.getMethods",
            "lang.Class.getDeclaredMethod",
            "lang.Class.getDeclaredMethods",
            "lang.Class.getDeclaredField",
            "lang.Class.getDeclaredFields",
            "lang.Class.forName",
            "Introspector.getBeanInfo",
        ],
        purpose: "looking up classes and members by reflection",
        advice: "Look each up once, and keep it.",
    },
    Mechanism {
        frames: &[
            "List.indexOf",
            "List.contains",
            "List.removeAll",
            "List.remove",
            "LinkedList.node",
            "Vector.indexOf",
        ],
        purpose: "searching a list from its start",
        advice: "Keep these items in a set or a map.",
    },
    Mechanism {
        frames: &[
            "Thread.onSpinWait",
            "Thread.yield",
            "BusySpinWaitStrategy.waitFor",
            "YieldingWaitStrategy.waitFor",
            ".selectNow",
        ],
        purpose: "spinning while there is nothing to do",
        advice: "Let the thread block until there is work.",
    },
    Mechanism {
        frames: &["Pattern$Loop.match", "Pattern$GroupCurly.match", "Matcher.match", "Matcher.search"],
        purpose: "matching a regular expression",
        advice: "Look for nested or overlapping repeats in the pattern, which make it backtrack without end.",
    },
];

/// For each stack, the position of a mechanism that the application calls in it, and its frame.
pub(super) type Mechanisms = ById<StackId, Option<(usize, FrameId)>>;

pub(super) fn read_mechanisms(stacks: &Stacks, code: &ById<StackId, Code>) -> Mechanisms {
    let position = |name: &str| MECHANISMS.iter().position(|it| it.frames.iter().any(|ending| name.ends_with(ending)));
    let positions = stacks.frames.values().map(|frame| position(&frame.name));
    let of_stack = |(stack, code): (StackId, &Code)| {
        let site = code.own.first().filter(|_| code.is_of_the_application);
        let called = Vec::from_iter(stacks.of(stack).rev().take_while(|frame| Some(frame) != site));
        called.into_iter().rev().filter_map(|frame| Some((positions[frame]?, frame))).min_by_key(|it| it.0)
    };
    code.entries().map(of_stack).collect()
}

/// The mechanism with the greatest share of some sightings.
pub(super) struct Waste<'c> {
    mechanism: &'static Mechanism,
    pub(super) sightings: Vec<&'c Sighting>,
    pub(super) share: f64,
}

impl Case {
    pub(super) fn waste<'s>(&self, contrast: &Contrast<'_>, sightings: &[&'s Sighting]) -> Option<Waste<'s>> {
        let position = |it: &Sighting| Some(self.mechanisms[it.stack]?.0);
        let &(most, weight) =
            ranked(sightings.iter().filter_map(|it| Some((position(it)?, contrast.inside(it))))).first()?;
        let share = weight / sightings.iter().map(|it| contrast.inside(it)).sum::<f64>();
        let sightings = sightings.iter().copied().filter(|it| position(it) == Some(most)).collect();
        (share >= TELLING_SHARE).then_some(Waste { mechanism: &MECHANISMS[most], sightings, share })
    }

    /// Names the calls under the heaviest site of `sightings`. A known mechanism comes first, and brings its advice.
    pub(super) fn with_calls(&self, mut finding: Finding, contrast: &Contrast<'_>, sightings: &[&Sighting]) -> Finding {
        let heaviest = |sightings: &[&Sighting], frame_of: &dyn Fn(&Sighting) -> Option<FrameId>| {
            ranked(sightings.iter().filter_map(|it| Some((frame_of(it)?, contrast.inside(it))))).first().map(|it| it.0)
        };
        if let Some(waste) = self.waste(contrast, sightings)
            && let Some(frame) = heaviest(&waste.sightings, &|it| Some(self.mechanisms[it.stack]?.1))
        {
            let share = format!("Of the cost, {} went to {}, in ", percent(waste.share), waste.mechanism.purpose);
            finding = finding.saying(Phrase::from(share).name(self.name(frame)).words("."));
            finding.advice = waste.mechanism.advice.to_owned();
            finding.via.push(self.name(frame).to_owned());
        }
        let site = heaviest(sightings, &|it| it.site);
        let callee = heaviest(sightings, &|it| self.stacks.callee(it.stack, site.filter(|_| it.site == site)?));
        finding.via.extend(
            callee
                .filter(|&frame| !self.stacks.frames[frame].makes_a_throwable())
                .map(|frame| self.name(frame).to_owned()),
        );
        finding.via.dedup();
        finding
    }
}
