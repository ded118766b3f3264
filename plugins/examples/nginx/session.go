package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "rollweir-plugin-nginx/gen/rollweir/plugin/v1"
)

type plugin struct {
	pb.UnimplementedSessionServiceServer
	pb.UnimplementedTrafficServiceServer
	cluster *cluster
	live    atomic.Pointer[session]
}

// A session lasts as long as its stream, or until the next Hello.
type session struct {
	id  string
	ctx context.Context
	end context.CancelFunc
	// client is nil until the grant is in.
	client atomic.Pointer[client]
	// turns holds a *turn for each Rollout UID.
	turns sync.Map
}

// A turn runs one Rollout's calls one at a time.
type turn struct {
	sync.Mutex
	highestSequence uint64
}

func (p *plugin) Open(stream pb.SessionService_OpenServer) error {
	s := &session{}
	s.ctx, s.end = context.WithCancel(stream.Context())
	defer s.end()
	for {
		request, err := stream.Recv()
		if err != nil {
			return nil
		}
		if reply := p.hear(s, request); reply != nil {
			if err := stream.Send(reply); err != nil {
				return err
			}
		}
	}
}

func (p *plugin) hear(s *session, request *pb.OpenRequest) *pb.OpenResponse {
	switch message := request.Message.(type) {
	case *pb.OpenRequest_Hello:
		s.id = message.Hello.SessionId
		if previous := p.live.Swap(s); previous != nil {
			previous.end()
		}
		offer := &pb.Offer{ProtocolVersion: 1, Name: name, Version: version, NeededQps: 1, WantedQps: 10}
		return &pb.OpenResponse{Message: &pb.OpenResponse_Offer{Offer: offer}}
	case *pb.OpenRequest_Grant:
		limiter := rate.NewLimiter(rate.Limit(message.Grant.Qps), int(message.Grant.Burst))
		s.client.Store(&client{cluster: p.cluster, limiter: limiter})
	case *pb.OpenRequest_Ping:
		return &pb.OpenResponse{Message: &pb.OpenResponse_Pong{Pong: &pb.Pong{}}}
	}
	return nil
}

// inTurn runs work unless the call is of another session or older than one before it. The context that work is
// given ends with the call, its deadline or the session, and no request starts after that.
func (p *plugin) inTurn(ctx context.Context, call *pb.Call, uid string, work func(context.Context, *client)) error {
	s := p.live.Load()
	if s == nil || s.id != call.GetSessionId() || s.ctx.Err() != nil || s.client.Load() == nil {
		return status.Error(codes.FailedPrecondition, "the call does not belong to the live session")
	}
	ctx, cancel := withCallDeadline(ctx, call)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()

	entry, _ := s.turns.LoadOrStore(uid, &turn{})
	t := entry.(*turn)
	t.Lock()
	defer t.Unlock()
	if call.GetSequence() < t.highestSequence {
		return status.Error(codes.Aborted, "a newer call for this Rollout has come")
	}
	t.highestSequence = call.GetSequence()
	work(ctx, s.client.Load())
	return status.FromContextError(ctx.Err()).Err()
}

func withCallDeadline(ctx context.Context, call *pb.Call) (context.Context, context.CancelFunc) {
	if call.GetDeadlineUnixMicros() == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, time.UnixMicro(call.GetDeadlineUnixMicros()))
}
