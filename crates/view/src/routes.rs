//! The routes under `api/`. They are private to the page, whose types are generated from this table.

use std::sync::Arc;

use axum::Router;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::Viewer;
use crate::html::Export;
use crate::refusal::Failure;
use crate::replies::{
    self, code, costly, costs, diff, gpu, overview, regions, seek, source, timeline,
};
use crate::request::{DispatchQuery, EmptyQuery, Result, SideQuery};
use crate::server;
use crate::viewer::Dispatch;

/// A route's parameters, and what it answers.
#[derive(JsonSchema)]
#[schemars(inline)]
#[expect(dead_code, reason = "only its schema is used")]
struct Route<Q, R> {
    query: Q,
    reply: R,
}

macro_rules! routes {
    (
        viewer { $($name:ident: $query:ty => $reply:ty = $answer:expr;)* }
        dispatch { $($of:ident: $of_query:ty => $of_reply:ty = $of_answer:expr;)* }
    ) => {
        #[derive(JsonSchema)]
        #[expect(dead_code, reason = "only its schema is used")]
        struct Routes<'s> {
            status: Route<EmptyQuery, overview::ServerStatus<'s>>,
            $($name: Route<$query, $reply>,)*
            $($of: Route<$of_query, $of_reply>,)*
        }

        /// The routes that give figures, which are all but `status`.
        pub fn figures() -> Router<Arc<Viewer<'static>>> {
            Router::new()
                $(.route(concat!("/", stringify!($name)), server::reply(|viewer, query: $query| {
                    let answer: for<'s, 'a> fn(&'s Viewer<'a>, &$query) -> Result<$reply> = $answer;
                    Ok(server::json(answer(viewer, &query)?))
                })))*
                $(.route(concat!("/", stringify!($of)), server::reply(|viewer, query: $of_query| {
                    let dispatch = replies::dispatch(viewer, query.side, query.dispatch)?;
                    let answer: for<'s, 'a> fn(&'s Dispatch<'s, 'a>, &$of_query) -> Result<$of_reply> = $of_answer;
                    Ok(server::json(answer(&dispatch, &query)?))
                })))*
        }
    };
}

routes! {
    viewer {
        capture: SideQuery => overview::Capture<'s> = overview::answer;
        diff: diff::DiffQuery => Arc<diff::Comparison> = diff::comparison;
        alignment: diff::AlignmentQuery => diff::Alignment = diff::alignment;
    }
    dispatch {
        overview: DispatchQuery => overview::Overview = |one, _| Ok(overview::overview(one));
        durations: DispatchQuery => overview::Durations =
            |one, _| Ok(overview::durations(one.store()));
        code: DispatchQuery => code::Code<'s> = |one, _| Ok(code::code(one));
        costs: costs::CostsQuery => costs::Costs = costs::answer;
        source: source::SourceQuery => source::Source = source::answer;
        tracks: DispatchQuery => timeline::Tracks = |one, _| Ok(timeline::tracks(one));
        timeline: timeline::TimelineQuery => timeline::Timeline = timeline::answer;
        wave: replies::WaveQuery => replies::Wave = replies::Wave::answer;
        iteration: seek::IterationQuery => Option<seek::Iteration> = seek::iteration;
        occurrence: seek::OccurrenceQuery => Option<seek::Occurrence> = seek::occurrence;
        costly: costly::CostlyQuery => Option<seek::Occurrence> = costly::answer;
        regions: regions::RegionsQuery => regions::Regions = regions::answer;
        gpu: gpu::GpuQuery => gpu::Gpu = gpu::answer;
    }
}

/// The JSON schema of all that passes between the server or an exported file and the page.
///
/// The page's types are generated from it. Like the routes, it may change in any release.
pub fn page_schema() -> Schema {
    let generator = SchemaSettings::default().for_serialize().into_generator();
    generator.into_root_schema_for::<(Routes<'_>, Export<'_>, Failure)>()
}
