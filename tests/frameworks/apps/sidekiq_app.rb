# A Sidekiq application. A worker requires this file; run by itself, it takes one call as JSON.
require "json"
require "sidekiq"
require "sidekiq/api"

Redis.silence_deprecations = true
Redis.sadd_returns_boolean = false
Sidekiq.configure_client { |config| config.redis = {url: ENV.fetch("TEST_REDIS_URL")} }
Sidekiq.configure_server { |config| config.redis = {url: ENV.fetch("TEST_REDIS_URL")} }
Sidekiq.options[:dead_max_jobs] = 10_000_000

class TagJob
  include Sidekiq::Worker
  sidekiq_options retry: 0, backtrace: 3

  def perform(tag, *)
    sleep if tag == "endless"
    raise "boom #{tag}" if Sidekiq.redis { |redis| redis.exists?("test:failing") }
    Sidekiq.redis { |redis| redis.hincrby("test:ran", tag, 1) }
  end
end

if $PROGRAM_NAME == __FILE__
  call = JSON.parse(ARGV.fetch(0))
  queue = call["queue"]
  own = ->(set) { set.select { |job| job.queue == queue }.sort_by(&:score) }

  case call["call"]
  when "enqueue"
    call["tags"].each do |tag|
      job = {"class" => TagJob, "queue" => queue, "args" => [tag, *call["extra"]], **call.fetch("options", {})}
      job["at"] = Time.now.to_f + call["delay"] if call["delay"] > 0
      Sidekiq::Client.push(job)
    end
  when "kill"
    dead, queues = Sidekiq::DeadSet.new, call["queues"]
    call["count"].times do |number|
      now = Time.now.to_f
      job = {
        "retry" => 0, "queue" => queues[number % queues.size], "class" => "TagJob", "args" => ["d#{number}"],
        "jid" => SecureRandom.hex(12), "created_at" => now, "enqueued_at" => now, "failed_at" => now,
        "error_class" => "RuntimeError", "error_message" => "boom d#{number}", "retry_count" => 0
      }
      dead.kill(Sidekiq.dump_json(job.merge(call["fields"])), notify_failure: false)
    end
  when "counts"
    puts JSON.generate(
      waiting: Sidekiq::Queue.new(queue).size,
      delayed: own[Sidekiq::RetrySet.new].size + own[Sidekiq::ScheduledSet.new].size,
      active: Sidekiq::WorkSet.new.count { |_, _, work| work["queue"] == queue },
      dead: own[Sidekiq::DeadSet.new].size
    )
  when "retry" then own[Sidekiq::DeadSet.new].each(&:retry)
  when "remove" then own[Sidekiq::DeadSet.new].each(&:delete)
  when "run_now"
    own[Sidekiq::RetrySet.new].each(&:retry)
    own[Sidekiq::ScheduledSet.new].each(&:add_to_queue)
  else abort "unknown call"
  end
end
