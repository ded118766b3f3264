package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"

// cluster is where the API server is, and how to prove who we are. A larger plugin would get this from client-go.
type cluster struct {
	server string
	http   *http.Client
	// token reads its file each time, because a pod's token is rotated.
	token func() ([]byte, error)
}

// access holds the keys of a kubeconfig's cluster and of its user.
type access struct {
	Server          string
	AuthorityData   []byte `json:"certificate-authority-data"`
	Authority       string `json:"certificate-authority"`
	CertificateData []byte `json:"client-certificate-data"`
	Certificate     string `json:"client-certificate"`
	KeyData         []byte `json:"client-key-data"`
	Key             string `json:"client-key"`
	Token           string
	TokenFile       string
}

type entry struct {
	Name          string
	Context       struct{ Cluster, User string }
	Cluster, User access
}

func loadCluster(kubeconfig, context string) (*cluster, error) {
	if kubeconfig == "" {
		host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
		if host == "" {
			return nil, errors.New("pass --kubeconfig, or run in a pod")
		}
		target := access{Server: "https://" + net.JoinHostPort(host, port), Authority: "ca.crt"}
		return connect(serviceAccount, target, access{TokenFile: "token"})
	}
	var file struct {
		Current                   string `json:"current-context"`
		Contexts, Clusters, Users []entry
	}
	text, err := os.ReadFile(kubeconfig)
	if err := errors.Join(err, yaml.Unmarshal(text, &file)); err != nil {
		return nil, err
	}
	chosen := named(file.Contexts, cmp.Or(context, file.Current)).Context
	target := named(file.Clusters, chosen.Cluster).Cluster
	if target.Server == "" {
		return nil, fmt.Errorf("%s has no server for the context", kubeconfig)
	}
	return connect(filepath.Dir(kubeconfig), target, named(file.Users, chosen.User).User)
}

func named(entries []entry, name string) entry {
	for _, e := range entries {
		if e.Name == name {
			return e
		}
	}
	return entry{}
}

// connect takes relative paths from folder.
func connect(folder string, target, user access) (*cluster, error) {
	read := func(inline []byte, path string) ([]byte, error) {
		if len(inline) > 0 || path == "" {
			return inline, nil
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		return os.ReadFile(path)
	}
	authority, authorityErr := read(target.AuthorityData, target.Authority)
	certificate, certificateErr := read(user.CertificateData, user.Certificate)
	key, keyErr := read(user.KeyData, user.Key)
	if err := errors.Join(authorityErr, certificateErr, keyErr); err != nil {
		return nil, err
	}
	settings := &tls.Config{}
	if len(authority) > 0 {
		settings.RootCAs = x509.NewCertPool()
		settings.RootCAs.AppendCertsFromPEM(authority)
	}
	if len(certificate) > 0 {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, err
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return &cluster{
		server: strings.TrimSuffix(target.Server, "/"),
		http:   &http.Client{Transport: &http.Transport{TLSClientConfig: settings}},
		token:  func() ([]byte, error) { return read([]byte(user.Token), user.TokenFile) },
	}, nil
}
