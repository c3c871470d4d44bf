# Prints [kind, error] for errors that Ruby raises. Arguments: a count, and a loopback port that refuses.
require "json"
require "securerandom"
require "socket"
require "timeout"

count, port = ARGV.map(&:to_i)

class User
  def initialize(id) = (@id, @name = id, SecureRandom.alphanumeric(6))
end

def wrapped
  yield
rescue StandardError
  raise "job failed"
end

{
  "no method mail" => ->(n) { User.new(n).mail },
  "no method phone" => ->(n) { User.new(n).phone },
  "nil" => ->(_) { nil.upcase },
  "no key to" => ->(_) { {}.fetch(:to) },
  "no key from" => ->(_) { {}.fetch(:from) },
  "bad integer" => ->(_) { Integer("x#{SecureRandom.alphanumeric(6)}") },
  "no index" => ->(n) { [].fetch(n) },
  "no file" => ->(_) { File.read("#{__dir__}/uploads/#{SecureRandom.hex}.pdf") },
  "refused" => ->(_) { TCPSocket.new("127.0.0.1", port) },
  "timeout" => ->(_) { Timeout.timeout(0.001) { Queue.new.pop } },
  "wrapped division" => ->(n) { wrapped { n / 0 } },
  "wrapped key" => ->(_) { wrapped { {}.fetch(:to) } }
}.each do |kind, run|
  count.times do |n|
    run.call(n)
  rescue StandardError => e
    puts JSON.generate([kind, e.full_message(highlight: false)])
  end
end
