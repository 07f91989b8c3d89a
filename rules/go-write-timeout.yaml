summary: A Go server's WriteTimeout ends the stream
why: >
  WriteTimeout counts from the request, so it limits the whole response and a heartbeat does not help. The client sees
  the cut at the first write after it.

  A handler can lift the limit for itself with SetWriteDeadline. That fails behind middleware whose ResponseWriter has
  no Unwrap method. ReadTimeout and IdleTimeout do not limit a stream.

  There is no limit by default, but the server that Echo 5.0 starts has one of 30 s.
sources:
  - https://pkg.go.dev/net/http#Server
  - https://pkg.go.dev/net/http#NewResponseController
  - https://github.com/labstack/echo/blob/v5.0.4/server.go
bad:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"
    )

    func chat(w http.ResponseWriter, r *http.Request) {
      w.Header().Set("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(w, "data: %s\n\n", word)
        http.NewResponseController(w).Flush()
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      http.HandleFunc("/chat", chat)
      server := &http.Server{Addr: "localhost:8080", WriteTimeout: 30 * time.Second}
      server.ListenAndServe()
    }
good:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"
    )

    func chat(w http.ResponseWriter, r *http.Request) {
      http.NewResponseController(w).SetWriteDeadline(time.Time{})
      w.Header().Set("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(w, "data: %s\n\n", word)
        http.NewResponseController(w).Flush()
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      http.HandleFunc("/chat", chat)
      server := &http.Server{Addr: "localhost:8080", WriteTimeout: 30 * time.Second}
      server.ListenAndServe()
    }
