//! The tools. Each is one job of the library. The comments on them and on their arguments are what an agent reads.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use jfrkit::diff::Diff;
use jfrkit::locks::Locks;
use jfrkit::metadata::Metadata;
use jfrkit::profile::{self, Kind};
use jfrkit::report::Report;
use jfrkit::view::View;
use jfrkit::{Error, Filter, Format, Input, Output, QueryOptions, Result, Scope, Summary};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::Mutex;

use super::answer::{Answer, Excerpt};
use super::folders::Folders;
use crate::context::Context;

/// Wide enough that a method's name is seldom cut.
const TABLE_WIDTH: usize = 200;

/// The arguments that a tool does not have. Passed over, a misspelled filter would give the figures of all events.
#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, IgnoredAny>")]
struct NoOthers;

impl TryFrom<BTreeMap<String, IgnoredAny>> for NoOthers {
    type Error = String;

    fn try_from(others: BTreeMap<String, IgnoredAny>) -> Result<Self, String> {
        others.keys().next().map_or(Ok(Self), |name| Err(format!("this tool has no argument `{name}`")))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Arguments<Own> {
    /// Recordings, or folders of them. They may be compressed.
    paths: Vec<PathBuf>,
    #[serde(flatten)]
    own: Own,
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    #[schemars(skip)]
    _others: NoOthers,
}

#[derive(Deserialize, JsonSchema)]
struct NoMore {}

#[derive(Deserialize, JsonSchema)]
struct Types {
    /// Give the fields of these event types, and no counts: names with commas between them; `*` is a wildcard
    events: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Tree {
    /// What to measure; `cpu` by default
    profile: Option<Kind>,
    /// Only stacks with one of these frames, such as `Cart.total`; `*` is a wildcard
    include: Option<String>,
    /// Start at the running methods, and lead to their callers
    #[serde(default)]
    reverse: bool,
    /// Leave out the frames of libraries, so that their cost is the application's that called them
    #[serde(default)]
    fold_libraries: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Sides {
    /// The runs before the change: recordings, or folders of them
    base: Vec<PathBuf>,
    /// The runs after it
    head: Vec<PathBuf>,
    /// Compare costs per event of this type, for runs of unequal length
    per: Option<String>,
    /// Compare each method's share, for runs of unequal length with no event to count by
    #[serde(default)]
    shares: bool,
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    #[schemars(skip)]
    _others: NoOthers,
}

/// One call of a tool.
struct Call {
    server: Server,
    is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Call {
    /// `paths` have been found in the folders.
    fn open(&self, paths: &[PathBuf], scope: &Scope, filter: Filter) -> Result<Input> {
        let (input, is_cancelled) = (Context::new(self.server.jobs).open_with_dumps(paths)?, self.is_cancelled.clone());
        scope.apply(input.redact(true).cancel_when(move || is_cancelled()), filter)
    }

    fn read<Own>(
        &self,
        Arguments { paths, scope, .. }: &Arguments<Own>,
        filter: Filter,
        answer: &mut Answer,
        job: impl FnOnce(&mut Input, &mut Excerpt) -> Result<()>,
    ) -> Result<()> {
        let mut input = self.open(&self.server.folders.find(paths)?, scope, filter)?;
        let outcome = job(&mut input, &mut answer.result);
        answer.note(&input).and(outcome)
    }
}

#[derive(Clone)]
pub(super) struct Server {
    folders: Arc<Folders>,
    jobs: Option<NonZeroUsize>,
    /// One job uses all cores, so more at once would only take more memory.
    turn: Arc<Mutex<()>>,
}

#[tool_router]
impl Server {
    pub(super) fn new(folders: Folders, jobs: Option<NonZeroUsize>) -> Self {
        Self { folders: folders.into(), jobs, turn: Arc::default() }
    }

    async fn answer(
        &self,
        request: RequestContext<RoleServer>,
        narrowing: &str,
        job: impl FnOnce(&Call, &mut Answer) -> Result<()> + Send + 'static,
    ) -> CallToolResult {
        let _turn = self.turn.lock().await;
        let call = Call { server: self.clone(), is_cancelled: Arc::new(move || request.ct.is_cancelled()) };
        let done = tokio::task::spawn_blocking(move || {
            let mut answer = Answer::new();
            (job(&call, &mut answer), answer)
        });
        let (outcome, answer) = done.await.unwrap_or_else(|error| (Err(Error::new(error)), Answer::new()));
        answer.finish(outcome, narrowing)
    }

    /// Start here. Says what is wrong in a recording, when it was, which code did it, where the time went, and what could
    /// not be checked. It also takes thread dumps.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn report(
        &self,
        Parameters(it): Parameters<Arguments<NoMore>>,
        request: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            call.read(&it, Filter::new(), answer, |input, out| Report::read(input)?.write(Format::Text, out))
        };
        self.answer(request, "Name fewer recordings, or narrow `since`, `until` or `thread`.", job).await
    }

    /// Counts the events of each type or, with `events`, lists the fields of those types. Use it before `query`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn summary(
        &self,
        Parameters(it): Parameters<Arguments<Types>>,
        request: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            let filter = it.own.events.as_deref().into_iter().fold(Filter::new(), Filter::events);
            call.read(&it, filter, answer, |input, out| match it.own.events {
                Some(_) => Metadata::read(input)?.write(Format::Text, out),
                None => Summary::read(input)?.write(Format::Text, out),
            })
        };
        self.answer(request, "Name fewer types in `events`.", job).await
    }

    /// Groups, counts and measures events, or lists them. For the slowest routes: events `shop.Request`, by `route`, show
    /// `count,p99(duration)`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn query(
        &self,
        Parameters(it): Parameters<Arguments<QueryOptions>>,
        request: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            let query = it.own.query()?.format(Format::Markdown);
            call.read(&it, Filter::new(), answer, |input, out| query.write(input, out))
        };
        self.answer(
            request,
            "Group with `by`, keep the first rows with `top`, or narrow `where`, `since` or `until`.",
            job,
        )
        .await
    }

    /// Lists the methods that were running most often. It cannot show waiting, and a top method is not always a fault.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn hot_methods(
        &self,
        Parameters(it): Parameters<Arguments<NoMore>>,
        request: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            let view = View::new("hot-methods").width(TABLE_WIDTH);
            call.read(&it, Filter::new(), answer, |input, out| view.write(input, out))
        };
        self.answer(request, "Narrow `since`, `until` or `thread`.", job).await
    }

    /// Shows who calls whom, with the share of each frame in CPU time, allocation, waits or another profile.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn call_tree(
        &self,
        Parameters(it): Parameters<Arguments<Tree>>,
        request: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            let export =
                profile::Export::new(Format::Tree).reverse(it.own.reverse).fold_libraries(it.own.fold_libraries);
            let export = it.own.profile.into_iter().fold(export, profile::Export::kind);
            let export = it.own.include.as_deref().into_iter().fold(export, profile::Export::include);
            call.read(&it, Filter::new(), answer, |input, out| export.write(input, out))
        };
        self.answer(
            request,
            "Set `fold_libraries` or `reverse`, choose stacks with `include`, or narrow `thread`.",
            job,
        )
        .await
    }

    /// Shows who holds each lock and who waits for it, with deadlocks. It also takes thread dumps.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn locks(
        &self,
        Parameters(it): Parameters<Arguments<NoMore>>,
        request: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            call.read(&it, Filter::new(), answer, |input, out| Locks::read(input)?.write(Format::Text, out))
        };
        self.answer(request, "Narrow `since`, `until` or `thread`.", job).await
    }

    /// Tells whether one version of a program is worse than another, and in which method. Each side needs the same work,
    /// and best three runs. `inconclusive` is no pass.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn diff(&self, Parameters(it): Parameters<Sides>, request: RequestContext<RoleServer>) -> CallToolResult {
        let job = move |call: &Call, answer: &mut Answer| {
            let (folders, diff) = (&call.server.folders, it.per.iter().fold(Diff::new(), Diff::per));
            let diff = if it.shares { diff.shares() } else { diff };
            let open = |_, path: &std::path::Path| call.open(&[path.to_owned()], &it.scope, Filter::new());
            let (base, head) = (folders.find(&it.base)?, folders.find(&it.head)?);
            let (comparison, inputs) = diff.compare_confined(&base, &head, |path| folders.hold(path), open)?;
            inputs.iter().try_for_each(|input| answer.note(input))?;
            comparison.write(Format::Text, &mut answer.result)
        };
        self.answer(request, "Compare one benchmark at a time.", job).await
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let instructions = format!(
            "These tools read Java Flight Recorder files under {}. Start with `report`, and check its findings with the \
             others. Results speak of the `jfrkit` command: its `--since` is the argument `since` here, and so on, and \
             `convert --profile` is `call_tree`. Secrets are always redacted.",
            self.folders.listed()
        );
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("jfrkit", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions)
    }
}
