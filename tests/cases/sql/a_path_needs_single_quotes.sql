SELECT * FROM "orders.csv";
-- error unknown orders.csv single quotes
