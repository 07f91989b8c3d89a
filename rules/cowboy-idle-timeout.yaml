summary: Cowboy closes a connection on which the client is silent
why: >
  From Cowboy 2.0, a connection is closed once nothing has been received on it for idle_timeout, 60 s by default. The
  client of a stream sends nothing, so the limit is on the whole response, and a heartbeat does not help.

  From 2.11, reset_idle_timeout_on_send makes it a limit on silence.
sources:
  - https://github.com/ninenines/cowboy/blob/master/doc/src/manual/cowboy_http.asciidoc
config:
  streams: [/chat]
bad:
  mix.exs: |
    defmodule Chat.MixProject do
      defp deps, do: [{:phoenix, "~> 1.7"}, {:cowboy, "~> 2.12"}]
    end
  config/config.exs: |
    config :chat, ChatWeb.Endpoint, http: [port: 4000]
good:
  mix.exs: |
    defmodule Chat.MixProject do
      defp deps, do: [{:phoenix, "~> 1.7"}, {:cowboy, "~> 2.12"}]
    end
  config/config.exs: |
    config :chat, ChatWeb.Endpoint, http: [port: 4000, protocol_options: [idle_timeout: :infinity]]
