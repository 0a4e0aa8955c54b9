# Runs one method of a driver's elastic class, and supplies what OpenNebula would.
# The request is JSON in DATA. The reply, on standard output, is a JSON list of
# commands for the host; a failure is a non-zero exit with the reason on stderr.

# Whatever the class prints is a message, and cannot be taken for the reply.
reply = $stdout.dup
$stdout.reopen($stderr)
$stdout.sync = true

begin
  # Where OpenNebula is installed, this makes the gems that it ships visible.
  require 'load_opennebula_paths'
rescue LoadError
  $LOADED_FEATURES << 'load_opennebula_paths.rb'
end
$LOADED_FEATURES << 'DriverLogger.rb'

require 'json'
require 'shellwords'

module OpenNebula
  # Writes to standard error, and counts the errors.
  module DriverLogger
    @errors = 0

    class << self
      attr_reader :errors

      def log_function(severity, message)
        @errors += 1 if severity == 'ERROR'
        message.to_s.each_line { |line| report("#{severity}: #{line}") }
        nil
      end

      %w[debug info warning error].each do |level|
        define_method("log_#{level}") { |message| log_function(level.upcase, message) }
      end
      alias log log_info

      def report(message)
        STDERR.puts(message)
      end
    end
  end
end

# The parent of a driver's class.
class GenericProvider
  def initialize(provider, host)
    @provider = provider
    @host = host
    @connection = provider[:connection]
    @resource_id = host['TEMPLATE/ONEFORM/RESOURCE_ID']
  end

  %i[assign unassign].each do |name|
    define_method(name) { |*| raise NotImplementedError, "#{self.class} does not define #{name}" }
  end

  # Ruby quotes the receiver in a NameError, and this one holds the credentials.
  def inspect
    "#<#{self.class}>"
  end
end

module OneformElastic
  # Keeps a hash of credentials out of Ruby's messages.
  module Discreet
    def inspect
      "{#{keys.join(', ')}}"
    end
  end

  # Answers the paths that a class would read from an OpenNebula host.
  class Host
    attr_reader :id, :name

    def initialize(request)
      entry, provision, provider = request.values_at(:host, :provision, :provider).map(&:to_h)
      @id = request[:host_id]
      @name = entry[:instance_ip]
      mark = provision[:tags].to_h.transform_keys { |key| key.to_s.upcase }.merge(
        'PROVISION_ID' => provision[:id], 'PROVIDER_ID' => provider[:id],
        'DRIVER' => provider[:driver], 'RESOURCE_ID' => entry[:instance_id]
      ).compact.transform_values(&:to_s)
      @tree = { 'ID' => @id.to_s, 'NAME' => @name, 'TEMPLATE' => { 'ONEFORM' => mark } }
    end

    def [](path)
      found = find(path)
      found unless found.is_a?(Hash)
    end

    def has_elements?(path)
      !find(path).nil?
    end

    def to_hash
      { 'HOST' => @tree }
    end

    private

    def find(path)
      steps = path.to_s.delete_prefix('/HOST/').split('/')
      steps.reduce(@tree) { |node, step| node[step] if node.is_a?(Hash) }
    end
  end

  # The shell lines for the host. A short name stands for the command that
  # OpenNebula's hosts allow through sudo.
  class Commands < Array
    PROGRAMS = {
      'iptables' => 'sudo -n iptables -w 3', 'ip6tables' => 'sudo -n ip6tables -w 3',
      'ip_unpriv' => 'ip', 'virsh' => 'virsh -c qemu:///system'
    }.merge(
      %w[ip ipset nft bridge devlink ethtool ovs_vsctl ovs_ofctl ovs_appctl].to_h { |name| [name, "sudo -n #{name.tr('_', '-')}"] }
    ).freeze

    def add(program, *arguments)
      push([PROGRAMS.fetch(program.to_s, program), *arguments].join(' '))
    end
  end

  # One action on one address.
  class Call
    def initialize(input)
      @action, @root, @files, @request = input.values_at(:action, :root, :files, :request)
    end

    def run
      type = load_class
      case @action
      when 'assign' then assign(instance(type))
      when 'unassign' then unassign(instance(type))
      when 'deactivate' then type.method_defined?(:deactivate) ? queue(instance(type), :deactivate) : []
      else []
      end
    rescue StandardError, ScriptError => e
      place = e.backtrace.to_a.find { |frame| frame.start_with?(@root) }.to_s[/\A.*?:\d+/]
      abort [place, "#{e.message} (#{e.class})"].compact.join(': ').gsub("#{@root}/", '')
    end

    private

    def load_class
      @root = File.realpath(@root)
      @files.sort.each { |file| require File.join(@root, file) }
      types = ObjectSpace.each_object(Class).select { |type| type < GenericProvider && type.name }
      return types.first if types.size == 1

      found = types.empty? ? 'none' : types.map(&:name).sort.join(', ')
      abort "the files must define exactly one subclass of GenericProvider, and define #{found}"
    end

    def instance(type)
      provider = @request[:provider].to_h.merge(path: @root)
      provider[:connection] = provider[:connection].to_h.extend(Discreet)
      type.new(provider, Host.new(@request))
    end

    def assign(provider)
      result = provider.assign(*arguments)
      abort "assign returned #{result.is_a?(Integer) ? result : result.class}, and success is 0" unless result == 0
      queue(provider, :activate)
    end

    # OpenNebula ignores the result, so it can be anything. It counts as a
    # failure only together with a message that says so.
    def unassign(provider)
      errors = OpenNebula::DriverLogger.errors
      printed = STDERR.stat.size
      result = provider.unassign(*arguments)
      logged = OpenNebula::DriverLogger.errors > errors
      abort 'unassign reported a failure' if (logged && result != 0) || (result == 1 && STDERR.stat.size > printed)
      []
    end

    def queue(provider, method)
      commands = Commands.new
      provider.public_send(method, commands, nic) if provider.respond_to?(method)
      commands.map(&:to_s)
    end

    def arguments
      [nic[:ip], nic[:external_ip], { alloc_id: nic[:aws_allocation_id], vultr_id: nic[:vultr_ip_id] }]
    end

    # A NIC inherits the plain attributes of its network and of its range.
    def nic
      attributes = [*@request[:network].to_h, *@request[:range].to_h, *@request.slice(:ip, :external_ip)]
      attributes.reject { |_, value| value.nil? || value.is_a?(Enumerable) }.to_h { |key, value| [key.downcase, value.to_s] }
    end
  end
end

commands = OneformElastic::Call.new(JSON.parse(DATA.read.force_encoding('UTF-8'), symbolize_names: true, max_nesting: false)).run
reply.write(JSON.generate(commands))
reply.close
