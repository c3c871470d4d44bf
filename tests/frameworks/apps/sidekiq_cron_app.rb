# Saves sidekiq-cron's jobs and polls for them, taking one call as JSON.
require_relative "sidekiq_app"
gem "redis"
require "sidekiq-cron"

Sidekiq.logger.level = Logger::WARN
call = JSON.parse(ARGV.fetch(0))
case call["call"]
when "save"
  ENV["TZ"] = call.fetch("zone", "UTC")
  call["jobs"].each do |job|
    Sidekiq::Cron::Job.create({"class" => "TagJob", "queue" => call["queue"], "args" => [job["name"]], **job}) or abort job["cron"]
  end
  puts JSON.generate(call["jobs"].to_h { |job| [job["name"], Fugit.parse(job["cron"]).next_time(Time.at(Time.now.to_i + 1)).to_i] })
when "poll"
  Sidekiq::Cron::Job.all.each { |job| job.test_and_enque_for_time!(Time.at(call["at"]).utc) }
else abort "unknown call"
end
