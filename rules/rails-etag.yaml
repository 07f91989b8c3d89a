summary: Rack::ETag holds a live response
why: >
  Rails includes Rack::ETag by default. In Rack 2.2, which Rails 5.0 to 7.0 run on, it reads a whole response to work
  out its digest, also one of ActionController::Live. It leaves alone a response that has Last-Modified or an ETag.
  Rack 3 does not read a streaming body.
sources:
  - https://github.com/rack/rack/issues/1619
  - https://github.com/rack/rack/blob/v2.2.22/lib/rack/etag.rb
bad:
  Gemfile: |
    gem "rails", "~> 7.0.8"
  config/application.rb: |
    class Application < Rails::Application
    end
  config/routes.rb: |
    Rails.application.routes.draw do
      get "/chat", to: "chats#show"
    end
  app/controllers/chats_controller.rb: |
    class ChatsController < ApplicationController
      include ActionController::Live

      def show
        response.headers["Content-Type"] = "text/event-stream"
        Answer.each_word { |word| response.stream.write("data: #{word}\n\n") }
      ensure
        response.stream.close
      end
    end
good:
  Gemfile: |
    gem "rails", "~> 7.0.8"
  config/application.rb: |
    class Application < Rails::Application
    end
  config/routes.rb: |
    Rails.application.routes.draw do
      get "/chat", to: "chats#show"
    end
  app/controllers/chats_controller.rb: |
    class ChatsController < ApplicationController
      include ActionController::Live

      def show
        response.headers["Content-Type"] = "text/event-stream"
        response.headers["Last-Modified"] = Time.now.httpdate
        Answer.each_word { |word| response.stream.write("data: #{word}\n\n") }
      ensure
        response.stream.close
      end
    end
