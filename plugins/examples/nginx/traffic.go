package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	pb "rollweir-plugin-nginx/gen/rollweir/plugin/v1"
)

// config is trafficRouting.nginx.
type config struct {
	StableIngress    string `json:"stableIngress"`
	AnnotationPrefix string `json:"annotationPrefix"`
}

// A write is one request that a call needs.
type write struct {
	method, name, summary string
	body                  any
}

func (p *plugin) Apply(ctx context.Context, request *pb.ApplyRequest) (*pb.ApplyResponse, error) {
	var response *pb.ApplyResponse
	err := p.inTurn(ctx, request.Call, request.Rollout.GetUid(), func(ctx context.Context, c *client) {
		response = apply(ctx, c, request)
	})
	return response, err
}

func apply(ctx context.Context, c *client, request *pb.ApplyRequest) *pb.ApplyResponse {
	settings := config{AnnotationPrefix: "nginx.ingress.kubernetes.io"}
	decoder := json.NewDecoder(strings.NewReader(request.ConfigJson))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		return &pb.ApplyResponse{Verdict: pb.Verdict_VERDICT_INVALID, Reason: err.Error()}
	}
	if settings.StableIngress == "" {
		return &pb.ApplyResponse{Verdict: pb.Verdict_VERDICT_INVALID, Field: "stableIngress", Reason: "is required"}
	}
	var observed *pb.Observed
	changes, err := edit(ctx, c, request.Call, request.Rollout, func(all []ingress) ([]write, error) {
		observed = observe(all, settings, request)
		return planApply(all, settings, request)
	})
	verdict, reason := verdictOf(err)
	return &pb.ApplyResponse{Verdict: verdict, Reason: reason, Changes: changes, Observed: observed}
}

// Release deletes the canary Ingress. It is never given a list of objects, because the plugin sends no Unclaimed.
func (p *plugin) Release(ctx context.Context, request *pb.ReleaseRequest) (*pb.ReleaseResponse, error) {
	var response *pb.ReleaseResponse
	err := p.inTurn(ctx, request.Call, request.Rollout.GetUid(), func(ctx context.Context, c *client) {
		changes, err := edit(ctx, c, request.Call, request.Rollout, func(all []ingress) ([]write, error) {
			return planDeletions(all, request.Rollout, ""), nil
		})
		verdict, reason := verdictOf(err)
		response = &pb.ReleaseResponse{Verdict: verdict, Reason: reason, Changes: changes}
	})
	return response, err
}

// edit lists the Ingresses beside the Rollout, and makes the writes that plan asks for.
func edit(
	ctx context.Context, c *client, call *pb.Call, rollout *pb.RolloutRef, plan func([]ingress) ([]write, error),
) (changes []*pb.Change, err error) {
	collection := "/apis/networking.k8s.io/v1/namespaces/" + url.PathEscape(rollout.GetNamespace()) + "/ingresses"
	var list struct{ Items []ingress }
	if err := c.do(ctx, http.MethodGet, collection, nil, &list); err != nil {
		return nil, fmt.Errorf("cannot list Ingresses: %w", err)
	}
	writes, err := plan(list.Items)
	for _, w := range writes {
		path := collection
		if w.method != http.MethodPost {
			path += "/" + url.PathEscape(w.name)
		}
		if !call.GetDryRun() {
			if err := c.do(ctx, w.method, path, w.body, &struct{}{}); err != nil {
				return changes, fmt.Errorf("cannot write Ingress %s: %w", w.name, err)
			}
		}
		object := &pb.ObjectRef{Kind: "Ingress", Namespace: rollout.GetNamespace(), Name: w.name}
		changes = append(changes, &pb.Change{Object: object, Summary: w.summary})
	}
	return changes, err
}

// verdictOf makes any failure a block, after which the controller calls again.
func verdictOf(err error) (pb.Verdict, string) {
	if err != nil {
		return pb.Verdict_VERDICT_BLOCKED, err.Error()
	}
	return pb.Verdict_VERDICT_APPLIED, ""
}
