// Command rollweir-plugin-nginx is an example plugin for Rollweir, written from the proto alone. It serves
// trafficRouting.nginx by keeping an NGINX canary Ingress beside the stable one, under a reserved grant.
package main

//go:generate buf generate ../../../proto

import (
	"flag"
	"io"
	"log"
	"net"
	"os"

	"google.golang.org/grpc"

	pb "rollweir-plugin-nginx/gen/rollweir/plugin/v1"
)

const (
	name    = "rollweir-plugin-nginx"
	version = "0.1.0"
)

func main() {
	socket := flag.String("socket", os.Getenv("ROLLWEIR_PLUGIN_SOCKET"), "the Unix socket to listen on")
	kubeconfig := flag.String("kubeconfig", os.Getenv("KUBECONFIG"), "a kubeconfig file; none means the pod's account")
	context := flag.String("context", "", "the kubeconfig's context to use")
	flag.Parse()
	if *socket == "" {
		log.Fatal("pass --socket, or let the controller spawn this program")
	}
	cluster, err := loadCluster(*kubeconfig, *context)
	if err != nil {
		log.Fatalf("cannot find the cluster: %v", err)
	}
	// Nothing needs finishing on the way out, here or on SIGTERM: the controller repeats a call that is cut short.
	if os.Getenv("ROLLWEIR_PLUGIN_SPAWNED") == "1" {
		go exitWithParent()
	}
	log.Fatal(serve(*socket, &plugin{cluster: cluster}))
}

func exitWithParent() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func serve(socket string, p *plugin) error {
	// A sidecar that was killed leaves its socket behind.
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(socket)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	pb.RegisterSessionServiceServer(server, p)
	pb.RegisterTrafficServiceServer(server, p)
	return server.Serve(listener)
}
