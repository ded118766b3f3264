//! Command lines as Argo's Deployments have them.

use std::time::Duration;

use clap::CommandFactory;

use super::*;

fn parse(line: &str) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(["rollweir"].into_iter().chain(line.split_whitespace()))
}

fn flags(line: &str) -> Flags {
    parse(line).unwrap_or_else(|error| panic!("{line}: {error}")).flags
}

#[test]
fn the_definition_is_consistent() {
    Cli::command().debug_assert();
}

#[test]
fn the_defaults_are_argos() {
    let flags = flags("");
    assert!(flags.election.enabled && !flags.namespaced && !flags.dry_run && !flags.analysis_only());
    assert_eq!((flags.admin.metrics_port, flags.admin.health_port), (8090, 8080));
    assert_eq!(flags.admin.profile, ProfileAddress::Off);
    assert_eq!(flags.election.lease_duration, Duration::from_secs(15));
    assert_eq!(flags.unneeded.notices().count(), 0);
}

#[test]
fn a_switch_takes_every_spelling() {
    for line in ["--leader-elect", "--leader-elect=true", "--leader-elect true", "--leader-elect=T --namespaced"] {
        assert!(flags(line).election.enabled, "{line}");
    }
    for line in ["--leader-elect=false", "--leader-elect False", "--leader-elect --leader-elect=0"] {
        assert!(!flags(line).election.enabled, "{line}");
    }
}

#[test]
fn argos_working_flags_are_honoured() {
    let flags = flags(
        "--namespaced --instance-id=blue --qps 2.5 --burst=7 --metricsport 1 --healthzPort=2 --controllers=analysis \
         --loglevel WARNING --logformat= --leader-election-lease-duration=1m30s --enable-pprof-address=:6060 \
         --ephemeral-metadata-threads 4 --ephemeral-metadata-update-pod-retries=5 -n team --kubeconfig=k",
    );
    assert!(flags.namespaced && flags.analysis_only());
    assert_eq!((flags.instance_id.as_str(), flags.config.qps, flags.config.burst), ("blue", Some(2.5), Some(7)));
    assert_eq!((flags.admin.metrics_port, flags.admin.health_port), (1, 2));
    assert_eq!(flags.admin.profile, ProfileAddress::Port(6060));
    assert_eq!(flags.election.lease_duration, Duration::from_secs(90));
    assert_eq!((flags.ephemeral_metadata_threads, flags.ephemeral_metadata_retries), (4, 5));
}

#[test]
fn an_unneeded_flag_gets_one_notice_however_often_it_is_given() {
    let flags = flags(
        "--alb-ingress-classes alb --alb-ingress-classes=b --self-service-notification-enabled --rollout-resync=60",
    );
    let notices: Vec<_> = flags.unneeded.notices().collect();
    assert_eq!((notices.len(), flags.self_service_notifications), (2, true), "{notices:?}");
    assert!(notices[0].starts_with("--rollout-resync has no effect: "), "{notices:?}");
}

#[test]
fn router_flags_are_handed_on_as_given() {
    let given =
        flags("--alb-verify-weight --traefik-api-group traefik.containo.us --ambassador-api-version=").routers.given();
    let expected = [("aws-verify-target-group", "true"), ("traefik-api-group", "traefik.containo.us")];
    assert_eq!(given, expected.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
    assert!(flags("--aws-verify-target-group=false").routers.given().is_empty());
}

#[test]
fn a_mistake_is_refused() {
    for line in ["--controllers=rollouts", "--leader-elect=maybe", "--ephemeral-metadata-threads=0", "--qsp=1"] {
        assert!(parse(line).is_err(), "{line}");
    }
}
