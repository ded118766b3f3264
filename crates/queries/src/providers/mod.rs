//! One file for each provider, and what they share.

mod cloudwatch;
mod datadog;
mod graphite;
mod influxdb;
mod kayenta;
mod newrelic;
mod prometheus;
mod skywalking;
mod wavefront;
mod web;

use std::time::Duration;

use jiff::SignedDuration;
use rollweir_api::parse_duration;
use rollweir_expr::{Meter, MetricValue};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub(crate) use self::prometheus::ADDRESS_VARIABLE as PROMETHEUS_ADDRESS_VARIABLE;
use crate::call::{below, http_url};
use crate::{Call, Environment, Error, Fault, Field, Kind, Limit, Occasion, Query, Reading, Reply, SecretName, Step};

pub static KINDS: &[Kind] = &[
    cloudwatch::KIND,
    datadog::KIND,
    graphite::KIND,
    influxdb::KIND,
    kayenta::KIND,
    newrelic::KIND,
    prometheus::KIND,
    skywalking::KIND,
    wavefront::KIND,
    web::KIND,
];

/// More numbers than this would not fit in a measurement's `value`.
const MAX_SHOWN: usize = 4096;

/// A positive duration. `default` stands for an empty field.
fn span(field: &'static str, text: &str, default: &str) -> Result<SignedDuration, Error> {
    let span = parse_duration(if text.is_empty() { default } else { text.trim() });
    let span = span.map_err(|error| Error::invalid(field, error))?;
    Some(span).filter(SignedDuration::is_positive).ok_or_else(|| Error::invalid(field, "it must be above zero"))
}

fn filled(field: &'static str, text: &str) -> Result<(), Error> {
    if text.trim().is_empty() { Err(Error::invalid(field, "it is empty")) } else { Ok(()) }
}

fn faults<const N: usize>(errors: [Option<Error>; N]) -> Vec<Fault> {
    errors.into_iter().flatten().filter_map(Error::into_fault).collect()
}

fn bracketed(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    format!("[{}]", Vec::from_iter(items).join(separator))
}

#[derive(Deserialize)]
struct GraphQlReply<'a> {
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    errors: Option<Vec<GraphQlError>>,
}

#[derive(Deserialize)]
struct GraphQlError {
    message: String,
}

/// GraphQL reports a failure with status 200, and may give part of the data beside it.
fn graphql_data(reply: &Reply) -> Result<&str, Error> {
    let GraphQlReply { data, errors } = reply.json("the JSON of a GraphQL query")?;
    match errors.into_iter().flatten().next() {
        Some(error) => Err(Error::refused("the query was refused", error.message)),
        None => data.map(RawValue::get).ok_or(Error::NoData),
    }
}
