//! The trait that a metric plugin implements.

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::Session;
use crate::v1::{Capability, MeasureRequest, MeasureResponse};

/// One value is made for each session. A call's future is dropped when the call is cancelled or past its deadline.
pub trait MetricProvider: Send + Sync + Sized + 'static {
    /// Only [`Capability::WholeObject`] has a meaning here.
    const CAPABILITIES: &'static [Capability] = &[];

    fn start(session: Session) -> Self;

    /// Begins a measurement, or goes on with one.
    fn measure(&self, request: MeasureRequest) -> impl Future<Output = MeasureResponse> + Send;

    /// The run is ending while this measurement is unfinished.
    fn terminate(&self, _request: MeasureRequest) -> impl Future<Output = ()> + Send {
        async {}
    }
}

/// A [`MetricProvider`] whose type is no longer known.
pub(crate) trait AnyMetricProvider: Send + Sync {
    fn measure(&self, request: MeasureRequest) -> BoxFuture<'_, MeasureResponse>;
    fn terminate(&self, request: MeasureRequest) -> BoxFuture<'_, ()>;
}

impl<M: MetricProvider> AnyMetricProvider for M {
    fn measure(&self, request: MeasureRequest) -> BoxFuture<'_, MeasureResponse> {
        MetricProvider::measure(self, request).boxed()
    }

    fn terminate(&self, request: MeasureRequest) -> BoxFuture<'_, ()> {
        MetricProvider::terminate(self, request).boxed()
    }
}
