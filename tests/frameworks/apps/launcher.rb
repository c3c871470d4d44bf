# Runs the Ruby apps as forks of itself, so that their libraries are loaded only once.
# Its arguments are the files to require. drivers/launchers.py gives the protocol.
require "json"
ARGV.each { |name| require name }
$stdout.sync = true

$stdin.each_line do |line|
  request = JSON.parse(line)
  if request["pid"]
    _, status = Process.wait2(request["pid"], Process::WNOHANG)
    puts JSON.generate(status && (status.exitstatus || -status.termsig))
    next
  end
  puts(fork do
    Process.setsid
    ENV.replace(request["environment"])
    $stdin.reopen(File::NULL)
    [$stdout, $stderr].each { |stream| stream.reopen(request["output"], "a") }
    program, *arguments = request["arguments"]
    ARGV.replace(arguments)
    load($0 = program)
  end)
end
