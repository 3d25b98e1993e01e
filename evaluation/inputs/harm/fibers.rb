# Threads, fibers and big integers.
threads = (1..4).map do |k|
  Thread.new do
    squares = Enumerator.new { |out| (1..).each { |i| out << i * i * k } }
    200_000.times.sum { squares.next.to_s.size }
  end
end
p threads.map(&:value), (1..5000).reduce(:*).digits.sum
