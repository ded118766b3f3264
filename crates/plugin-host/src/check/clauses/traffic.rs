//! The clauses on Apply and Release.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use http::Method;
use rollweir_protocol::unix_micros_after;
use rollweir_protocol::v1::string_match::Kind;
use rollweir_protocol::v1::{
    ApplyRequest, ApplyResponse, Backend, Call, Capability, HeaderMatch, HeaderRule, MirrorRule, RequestMatch,
    RolloutRef, StringMatch, Traffic, Verdict,
};
use tokio::time::{Instant, sleep, sleep_until};
use tonic::Code;

use crate::check::probe::{Failed, Probe};
use crate::offer;

const SHORT_DEADLINE: Duration = Duration::from_secs(1);
/// Ample time for a write that started just before a deadline to arrive, or for a retry to start.
const LAG: Duration = Duration::from_secs(1);
const RULE: &str = "rollweir-check";

pub async fn apply(probe: &Probe<'_>) -> Result<String> {
    probe.settle(probe.traffic(0)).await?;
    let start = Instant::now();
    let response = probe.settle(probe.new_traffic()).await?;
    let writes = probe.setup.proxy.writes_since(start).len();
    ensure!(writes > 0, "it answered applied to a new weight, but wrote nothing through the kubeconfig it was given");
    let verified = if response.verified { "verified" } else { "unverified" };
    Ok(format!("a new weight is applied, {verified}; writes: {writes}"))
}

pub async fn dry_run(probe: &Probe<'_>) -> Result<String> {
    probe.settle(probe.traffic(90)).await?;
    let request = probe.request(Call { dry_run: true, ..probe.next_call() }, probe.new_traffic());
    let response = probe.unwritten(probe.apply(request)).await??;
    ensure!(!response.changes.is_empty(), "it lists no changes for a new weight");
    if let Some(observed) = response.observed {
        let weight = observed.canary_weight;
        ensure!(weight == 90, "it observed a canary weight of {weight} after 90 was applied");
    }
    probe.unwritten(probe.release(Call { dry_run: true, ..probe.next_call() })).await??;
    Ok("a dry run lists its changes and writes nothing".to_owned())
}

pub async fn repeat(probe: &Probe<'_>) -> Result<String> {
    let traffic = probe.new_traffic();
    probe.settle(traffic.clone()).await?;
    let request = probe.request(probe.next_call(), traffic);
    for _ in 0..2 {
        let response = probe.unwritten(probe.apply(request.clone())).await??;
        expect_verdict(response.verdict(), Verdict::Applied, &response.reason)?;
    }
    Ok("the same state, or the same call, again writes nothing".to_owned())
}

pub async fn stale_sequence(probe: &Probe<'_>) -> Result<String> {
    let older = probe.request(probe.next_call(), probe.new_traffic());
    probe.settle(probe.new_traffic()).await?;
    let answer = probe.unwritten(probe.apply(older)).await.context("an older call overwrote a newer")?;
    expect_refusal(answer, Code::Aborted)?;
    let first_of_another = Call { sequence: 1, dry_run: true, ..probe.next_call() };
    let answer = probe.apply(for_another_rollout(probe, first_of_another)).await;
    answer.context("sequence numbers count per Rollout UID")?;
    Ok("an older call is refused with ABORTED and writes nothing".to_owned())
}

pub async fn other_session(probe: &Probe<'_>) -> Result<String> {
    let request = probe.request(Call { session_id: "other".to_owned(), ..probe.next_call() }, probe.new_traffic());
    expect_refusal(probe.unwritten(probe.apply(request)).await?, Code::FailedPrecondition)?;
    Ok("a call of another session is refused with FAILED_PRECONDITION".to_owned())
}

pub async fn invalid_config(probe: &Probe<'_>) -> Result<String> {
    let response = probe.unwritten(probe.apply(for_another_rollout(probe, probe.next_call()))).await??;
    expect_verdict(response.verdict(), Verdict::Invalid, &response.reason)?;
    ensure!(!response.reason.is_empty(), "it gives no reason");
    Ok("a config that is a list is invalid, with a reason".to_owned())
}

/// Its config is malformed, so that it claims none of the fixture's objects.
fn for_another_rollout(probe: &Probe<'_>, call: Call) -> ApplyRequest {
    let rollout = RolloutRef { name: "other".to_owned(), uid: "other".to_owned(), ..probe.setup.rollout.clone() };
    ApplyRequest { rollout: Some(rollout), config_json: "[[]]".to_owned(), ..probe.request(call, probe.traffic(0)) }
}

pub async fn capabilities(probe: &Probe<'_>) -> Result<String> {
    let plain = Traffic { managed_routes: vec![RULE.to_owned()], ..probe.new_traffic() };
    let mut tried = Vec::new();
    for capability in offer::capabilities(&probe.peer.offer, probe.setup.fixture.name()).unwrap_or_default() {
        let Some(extended) = using(capability, plain.clone()) else { continue };
        comes_and_goes(probe, &plain, extended).await.context(capability.as_str_name())?;
        tried.push(capability.as_str_name().trim_start_matches("CAPABILITY_").to_lowercase());
    }
    Ok(if tried.is_empty() {
        "it offers none".to_owned()
    } else {
        format!("added and removed without a trace: {}", tried.join(", "))
    })
}

fn using(capability: Capability, mut traffic: Traffic) -> Option<Traffic> {
    let exactly = |text: &str| Some(StringMatch { kind: Some(Kind::Exact(text.to_owned())) });
    match capability {
        Capability::Unspecified | Capability::WholeObject => return None,
        Capability::HeaderRules => {
            let matches = vec![HeaderMatch { name: "x-canary".to_owned(), value: exactly("yes") }];
            traffic.header_rules.push(HeaderRule { name: RULE.to_owned(), matches });
        }
        Capability::MirrorRules => {
            let matches = vec![RequestMatch { method: exactly("GET"), ..RequestMatch::default() }];
            traffic.mirror_rules.push(MirrorRule { name: RULE.to_owned(), matches, percentage: 50 });
        }
        Capability::AdditionalBackends => {
            let (service, pod_template_hash) = (RULE.to_owned(), "6d7c8f9b4".to_owned());
            traffic.stable.as_mut()?.weight -= 10;
            traffic.additional.push(Backend { service, pod_template_hash, weight: 10, port: 80 });
        }
    }
    Some(traffic)
}

async fn comes_and_goes(probe: &Probe<'_>, plain: &Traffic, extended: Traffic) -> Result<()> {
    let (proxy, stage) = (&probe.setup.proxy, probe.setup.stage);
    probe.settle(plain.clone()).await?;
    let writes = proxy.writes_since(probe.peer.opened).into_iter();
    let edited: BTreeSet<_> = writes.filter(|write| write.method != Method::POST).map(|write| write.path).collect();
    let mut before = Vec::new();
    for path in edited {
        before.push((stage.content(&path).await?, path));
    }
    let start = Instant::now();
    probe.settle(extended.clone()).await?;
    ensure!(!proxy.writes_since(start).is_empty(), "it wrote nothing for it");
    probe.unwritten(probe.settle(extended)).await.context("on a repeat")??;
    probe.settle(plain.clone()).await?;
    for (content, path) in before {
        ensure!(stage.content(&path).await? == content, "{path} differs once it is no longer wanted");
    }
    Ok(())
}

pub async fn deadline(probe: &Probe<'_>) -> Result<String> {
    let until =
        |deadline_unix_micros| probe.request(Call { deadline_unix_micros, ..probe.next_call() }, probe.new_traffic());
    let _ = probe.unwritten(probe.apply(until(1))).await.context("a call was past its deadline when it was sent")?;

    probe.setup.proxy.hold();
    let too_late = Instant::now() + SHORT_DEADLINE + LAG;
    let _ = probe.apply(until(unix_micros_after(SHORT_DEADLINE))).await;
    sleep_until(too_late).await;
    probe.setup.proxy.resume();
    sleep(LAG).await;
    probe.no_write_since(too_late).context("a call timed out while the API server stalled")?;

    probe.settle(probe.new_traffic()).await.context("after a call that timed out")?;
    Ok("no write starts after a call's deadline, and the next call succeeds".to_owned())
}

pub async fn release(probe: &Probe<'_>) -> Result<String> {
    let older = probe.request(probe.next_call(), probe.new_traffic());
    let response = probe.release(probe.next_call()).await?;
    expect_verdict(response.verdict(), Verdict::Applied, &response.reason)?;
    let again = probe.unwritten(probe.release(probe.next_call())).await.context("on a second Release")??;
    expect_verdict(again.verdict(), Verdict::Applied, &again.reason)?;
    let late = probe.unwritten(probe.apply(older)).await.and_then(|answer| expect_refusal(answer, Code::Aborted));
    late.context("on an Apply that is older than the Release")?;
    Ok("Release succeeds, writes nothing the second time, and outranks older calls".to_owned())
}

fn expect_verdict(verdict: Verdict, expected: Verdict, reason: &str) -> Result<()> {
    ensure!(
        verdict == expected,
        "it answered {} instead of {} {reason}",
        verdict.as_str_name(),
        expected.as_str_name()
    );
    Ok(())
}

fn expect_refusal(answer: Result<ApplyResponse, Failed>, expected: Code) -> Result<()> {
    match answer {
        Err(failed) if failed.code == expected => Ok(()),
        Err(failed) => bail!("expected {expected:?}, but {failed}"),
        Ok(response) => bail!("it answered {} instead of failing with {expected:?}", response.verdict().as_str_name()),
    }
}
