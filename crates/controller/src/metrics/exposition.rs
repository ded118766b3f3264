//! Writes families of series that are computed at the time of the scrape.

use std::fmt;

use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

use crate::key::Key;

/// One metric whose series are being written.
pub struct Rows<'a> {
    encoder: MetricEncoder<'a>,
    kind: MetricType,
}

impl<'a> Rows<'a> {
    pub fn gauge(to: &'a mut DescriptorEncoder, name: &'a str, help: &str) -> Result<Self, fmt::Error> {
        Self::new(to, name, help, MetricType::Gauge)
    }

    /// The encoder adds `_total` to a counter's name, so one that Argo names without it is left untyped.
    pub fn counter(to: &'a mut DescriptorEncoder, name: &'a str, help: &str) -> Result<Self, fmt::Error> {
        match name.strip_suffix("_total") {
            Some(stem) => Self::new(to, stem, help, MetricType::Counter),
            None => Self::new(to, name, help, MetricType::Unknown),
        }
    }

    pub fn histogram(to: &'a mut DescriptorEncoder, name: &'a str, help: &str) -> Result<Self, fmt::Error> {
        Self::new(to, name, help, MetricType::Histogram)
    }

    fn new(to: &'a mut DescriptorEncoder, name: &'a str, help: &str, kind: MetricType) -> Result<Self, fmt::Error> {
        Ok(Self { encoder: to.encode_descriptor(name, help, None, kind)?, kind })
    }

    pub fn add(&mut self, labels: &[(&str, &str)], value: impl Into<f64>) -> fmt::Result {
        self.write(&labels, value.into())
    }

    /// Adds a series that is also labelled with an object's namespace and name.
    pub fn add_for(&mut self, key: &Key, labels: &[(&str, &str)], value: impl Into<f64>) -> fmt::Result {
        self.write(&(object_labels(key), labels), value.into())
    }

    /// The encoder of one series, for a histogram.
    pub fn series<'s>(&'s mut self, labels: &'s impl EncodeLabelSet) -> Result<MetricEncoder<'s>, fmt::Error> {
        self.encoder.encode_family(labels)
    }

    fn write(&mut self, labels: &impl EncodeLabelSet, value: f64) -> fmt::Result {
        let mut series = self.encoder.encode_family(labels)?;
        match self.kind {
            MetricType::Counter => series.encode_counter::<NoLabelSet, _, f64>(&value, None),
            _ => series.encode_gauge(&value),
        }
    }
}

pub fn object_labels(key: &Key) -> [(&'static str, &str); 2] {
    [("name", key.name()), ("namespace", key.namespace())]
}
