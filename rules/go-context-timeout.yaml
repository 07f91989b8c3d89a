summary: Middleware in Go ends the request's context before the stream ends
why: >
  chi's Timeout, Echo's ContextTimeout and middleware that calls context.WithTimeout put a deadline on the request's
  context. A handler that heeds its context then returns, and the client sees a clean end. A heartbeat does not help.
  A handler that ignores its context is not affected.
sources:
  - https://pkg.go.dev/github.com/go-chi/chi/v5/middleware#Timeout
  - https://pkg.go.dev/context#WithTimeout
bad:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"

      "github.com/go-chi/chi/v5"
      "github.com/go-chi/chi/v5/middleware"
    )

    func chat(w http.ResponseWriter, r *http.Request) {
      w.Header().Set("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(w, "data: %s\n\n", word)
        http.NewResponseController(w).Flush()
        select {
        case <-r.Context().Done():
          return
        case <-time.After(400 * time.Millisecond):
        }
      }
    }

    func main() {
      router := chi.NewRouter()
      router.Use(middleware.Timeout(30 * time.Second))
      router.Get("/chat", chat)
      http.ListenAndServe("localhost:8080", router)
    }
good:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"

      "github.com/go-chi/chi/v5"
      "github.com/go-chi/chi/v5/middleware"
    )

    func chat(w http.ResponseWriter, r *http.Request) {
      w.Header().Set("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(w, "data: %s\n\n", word)
        http.NewResponseController(w).Flush()
        select {
        case <-r.Context().Done():
          return
        case <-time.After(400 * time.Millisecond):
        }
      }
    }

    func main() {
      router := chi.NewRouter()
      router.Group(func(api chi.Router) {
        api.Use(middleware.Timeout(30 * time.Second))
        api.Get("/items", http.NotFound)
      })
      router.Get("/chat", chat)
      http.ListenAndServe("localhost:8080", router)
    }
