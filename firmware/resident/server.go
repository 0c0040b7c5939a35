package resident

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"bolted/firmware/agent"
)

const (
	// Port is where the resident listens.
	Port    = 9003
	maxNews = 4 << 20
)

type results = map[string]any

type routes map[string]func(*http.Request) (results, error)

// Server answers the gateway.
type Server struct {
	Keeper  *Keeper
	Gateway netip.Addr
	Failure atomic.Value // a string: why the boot stopped
	// Progress gives a number that changes whenever the system reads or writes its storage.
	Progress func() uint64
	// Kernel is the digest of the one that a reboot has started, if one has.
	Kernel string
	// Stamp moves the stamps of the encrypted disks on. It returns the member's own, and its volumes' by name.
	Stamp func() (uint64, map[string]uint64, error)
	// Volumes opens, grows and closes volumes as the controller has written. It returns why any is not so, by name.
	Volumes func() (map[string]string, error)
	// PowerOff begins a shutdown, on an order that names this Admission.
	PowerOff  func()
	Admission string
	// CloseLocalDisks comes before the shutdown of a member that is leaving its node.
	CloseLocalDisks func() ([]LocalDisk, error)
	Guests          Guests
}

// LocalDisk says whether a disk may hold something in the clear from this boot.
type LocalDisk struct {
	agent.Disk
	Written bool `json:"written"`
}

// Serve returns only on failure.
func (s *Server) Serve(address netip.Addr) error {
	return serve(netip.AddrPortFrom(address, Port), s.Gateway, routes{
		"GET /bolted/v1/status":       s.status,
		"POST /bolted/v1/bulletin":    s.bulletin,
		"POST /bolted/v1/stamp":       s.stamp,
		"POST /bolted/v1/local-disks": s.localDisks,
		"POST /bolted/v1/volumes":     s.volumes,
		"POST /bolted/v1/shutdown":    s.shutdown,
		"POST /bolted/v1/stop-guest":  s.stopGuest,
	})
}

func serve(address netip.AddrPort, gateway netip.Addr, all routes) error {
	server := http.Server{Addr: address.String(), Handler: all.forOnly(gateway), ReadTimeout: time.Minute, MaxHeaderBytes: 8 << 10}
	return server.ListenAndServe()
}

func (all routes) forOnly(gateway netip.Addr) http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range all {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer, err := results{}, errors.New("only the gateway may ask")
			if peer, _ := netip.ParseAddrPort(r.RemoteAddr); peer.Addr() == gateway {
				answer, err = handle(r)
			}
			agent.Reply(w, answer, err)
		})
	}
	return mux
}

func (s *Server) status(*http.Request) (results, error) {
	answer := results{"error": s.Failure.Load(), "kernel": s.Kernel}
	if s.Progress != nil {
		answer["progress"] = s.Progress()
	}
	return answer, nil
}

func (s *Server) stamp(*http.Request) (results, error) {
	if s.Stamp == nil {
		return nil, errors.New("its disk is not encrypted")
	}
	stamp, volumes, err := s.Stamp()
	return results{"stamp": stamp, "volumes": volumes}, err
}

func (s *Server) volumes(*http.Request) (results, error) {
	if s.Volumes == nil {
		return nil, errors.ErrUnsupported
	}
	problems, err := s.Volumes()
	return results{"problems": problems}, err
}

// shutdown is for a member whose SSH is broken. Another member could take the gateway's address, so it is signed.
func (s *Server) shutdown(r *http.Request) (results, error) {
	var message Signed
	var order struct{ Admission string }
	if err := json.NewDecoder(io.LimitReader(r.Body, maxNews)).Decode(&message); err != nil {
		return nil, err
	}
	if _, err := s.Keeper.verify("shutdown", message, &order); err != nil {
		return nil, err
	}
	if s.PowerOff == nil || order.Admission != s.Admission {
		return nil, errors.New("the order is not for this admission")
	}
	s.PowerOff()
	return results{}, nil
}

func (s *Server) localDisks(*http.Request) (results, error) {
	if s.CloseLocalDisks == nil {
		return nil, errors.ErrUnsupported
	}
	disks, err := s.CloseLocalDisks()
	return results{"disks": disks}, err
}

func (s *Server) bulletin(r *http.Request) (results, error) {
	var news News
	if err := json.NewDecoder(io.LimitReader(r.Body, maxNews)).Decode(&news); err != nil {
		return nil, err
	}
	return results{}, s.Keeper.Take(news)
}
