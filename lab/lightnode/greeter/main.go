// Command greeter is the program in the lab's container image. It says what it has been given, and then greets each
// client whose certificate is from the enclave's CA. With an address, it first asks for a greeting there. With --once, it ends at once.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

const given = "/run/bolted/"

func main() {
	if len(os.Args) == 2 && os.Args[1] == "--once" {
		return
	}
	log.SetFlags(0)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	log.Printf("started as %d with %q", os.Getuid(), os.Args[1:])
	secrets, _ := filepath.Glob(given + "secrets/*")
	for _, path := range secrets {
		text, _ := os.ReadFile(path)
		log.Printf("secret %s is %s", filepath.Base(path), text)
	}
	if starts, err := os.OpenFile("/data/starts", os.O_APPEND|os.O_CREATE|os.O_WRONLY|os.O_SYNC, 0o600); err == nil {
		fmt.Fprintln(starts, "a line that only the volume has")
	}
	pair, err := tls.LoadX509KeyPair(given+"tls/cert.pem", given+"tls/key.pem")
	if err != nil {
		log.Fatal("no certificate")
	}
	authority, _ := os.ReadFile(given + "tls/ca.pem")
	settings := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool(), ClientAuth: tls.RequireAndVerifyClientCert}
	settings.RootCAs.AppendCertsFromPEM(authority)
	settings.ClientCAs = settings.RootCAs
	if len(os.Args) > 1 {
		go ask(os.Args[1], settings.Clone())
	}
	greet := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, pair.Leaf.Subject.CommonName, " greets ", r.TLS.PeerCertificates[0].Subject.CommonName)
	}
	go func() {
		log.Fatal((&http.Server{Addr: ":4443", Handler: http.HandlerFunc(greet), TLSConfig: settings}).ListenAndServeTLS("", ""))
	}()
	<-stop
}

func ask(address string, settings *tls.Config) {
	client := http.Client{Transport: &http.Transport{TLSClientConfig: settings}}
	for ; ; time.Sleep(2 * time.Second) {
		answer, err := client.Get("https://" + address)
		if err == nil {
			text, _ := io.ReadAll(answer.Body)
			log.Printf("heard: %s", text)
			return
		}
		log.Print(err)
	}
}
